-- Move locked rows from the log to the queue. Returns the compact records, which have brought no
-- notification with them.
WITH notifications AS (
    INSERT INTO queue_notification ({notification}, archive_at)
    SELECT {notification}, %(archive_at)s FROM history_notification
    WHERE id = ANY(%(notifications)s::uuid[]) AND archived AND ended_at >= %(since)s
), deliveries AS (
    INSERT INTO queue_delivery ({delivery})
    SELECT {delivery} FROM history_delivery
    WHERE id = ANY(%(deliveries)s::uuid[]) AND archived AND ended_at >= %(since)s
), events AS (
    INSERT INTO queue_event ({event})
    SELECT {event} FROM history_event
    WHERE delivery_id = ANY(%(deliveries)s::uuid[]) AND archived AND ended_at >= %(since)s
), old_notifications AS (
    DELETE FROM log_notification
    WHERE id = ANY(%(notifications)s::uuid[]) AND ended_at >= %(since)s
    RETURNING key_hash
), old_keys AS (
    DELETE FROM log_key
    WHERE key_hash = ANY(ARRAY(SELECT key_hash FROM old_notifications))
        AND notification_id = ANY(%(notifications)s::uuid[]) AND ended_at >= %(since)s
), old_content AS (
    DELETE FROM log_content
    WHERE id = ANY(%(notifications)s::uuid[] || %(deliveries)s::uuid[]) AND ended_at >= %(since)s
), old_deliveries AS (
    DELETE FROM log_delivery WHERE id = ANY(%(deliveries)s::uuid[]) AND ended_at >= %(since)s
    RETURNING run_id, due_at, recipient_id
), old_events AS (
    DELETE FROM log_event WHERE delivery_id = ANY(%(deliveries)s::uuid[]) AND ended_at >= %(since)s
), legacy_notifications AS (
    DELETE FROM legacy_notification WHERE id = ANY(%(notifications)s::uuid[])
), legacy_deliveries AS (
    DELETE FROM legacy_delivery WHERE id = ANY(%(deliveries)s::uuid[])
), legacy_events AS (
    DELETE FROM legacy_event WHERE delivery_id = ANY(%(deliveries)s::uuid[])
)
SELECT run_id, due_at, recipient_id FROM old_deliveries WHERE recipient_id IS NOT NULL
