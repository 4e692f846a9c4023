-- One index probe for each stream of each queue, however many rows wait for later.
SELECT name FROM unnest(%(queues)s::text[]) AS queues (name)
WHERE EXISTS (SELECT FROM delivery_streams(name) WHERE due_at <= %(now)s)
