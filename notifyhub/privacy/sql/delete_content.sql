-- Of these ids in one span of the log, delete the content.
DELETE FROM log_content WHERE ended_at >= %(start)s AND ended_at < %(end)s AND id = ANY(ARRAY(
    SELECT id FROM log_content
    WHERE id = ANY(%(ids)s::uuid[]) AND ended_at >= %(start)s AND ended_at < %(end)s
    FOR UPDATE SKIP LOCKED
))
