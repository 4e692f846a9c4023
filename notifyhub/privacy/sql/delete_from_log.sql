-- Of these ids in one span of the log, delete the notifications, with their deliveries and events.
WITH due AS MATERIALIZED (
    SELECT id FROM log_notification
    WHERE id = ANY(%(ids)s::uuid[]) AND ended_at >= %(start)s AND ended_at < %(end)s
        AND coalesce(cleared_at < %(cooled_since)s, true)
    FOR UPDATE SKIP LOCKED
), notifications AS (
    DELETE FROM log_notification
    WHERE id = ANY(ARRAY(SELECT id FROM due)) AND ended_at >= %(start)s AND ended_at < %(end)s
), deliveries AS (
    DELETE FROM log_delivery
    WHERE notification_id = ANY(ARRAY(SELECT id FROM due))
        AND ended_at >= %(start)s AND ended_at < %(end)s
    RETURNING id
)
DELETE FROM log_event
WHERE delivery_id = ANY(ARRAY(SELECT id FROM deliveries))
    AND ended_at >= %(start)s AND ended_at < %(end)s
