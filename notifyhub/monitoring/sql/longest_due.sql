-- The queues that have a delivery which was due by `before`, each with its earliest due time.
SELECT name, min(due_at)
FROM unnest(%(queues)s::text[]) WITH ORDINALITY AS queues (name, position), delivery_streams(name)
WHERE due_at <= %(before)s
GROUP BY name, position ORDER BY position
