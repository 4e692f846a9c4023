-- Of these ids in one span of the log, delete the compact records.
DELETE FROM log_delivery WHERE ended_at >= %(start)s AND ended_at < %(end)s AND id = ANY(ARRAY(
    SELECT id FROM log_delivery
    WHERE id = ANY(%(ids)s::uuid[]) AND ended_at >= %(start)s AND ended_at < %(end)s
        AND recipient_id IS NOT NULL
    FOR UPDATE SKIP LOCKED
))
