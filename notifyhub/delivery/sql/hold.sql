-- The weakest lock there is. It stops only the archiver, and waits for one that is under way.
SELECT id FROM queue_notification WHERE id = ANY(%(ids)s::uuid[]) ORDER BY id FOR KEY SHARE
