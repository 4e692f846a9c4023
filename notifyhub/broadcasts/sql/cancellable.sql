-- The next of a run's deliveries that are in the queue or in an inbox. Their ids are a range.
(SELECT id FROM queue_delivery WHERE id > %(after)s AND id <= %(last)s ORDER BY id LIMIT %(most)s)
UNION
(SELECT id FROM inbox_message WHERE id > %(after)s AND id <= %(last)s ORDER BY id LIMIT %(most)s)
ORDER BY id LIMIT %(most)s
