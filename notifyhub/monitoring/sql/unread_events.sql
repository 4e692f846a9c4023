-- These events, less those that `Progress` says are not to be counted. One that shares its
-- delivery's id is newer than that id.
SELECT * FROM ({events}) AS event
WHERE id >= %(start_event)s OR id = delivery_id AND at >= %(start_at)s
