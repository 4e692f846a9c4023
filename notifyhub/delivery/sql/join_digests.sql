-- Open each group's digest, or lock the open one: closing it takes the same lock.
-- If all its events have ended, nothing is left to close it, so its window starts again.
WITH joining AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s) AS joining (
        notification_id uuid, id uuid, recipient_id bigint, "group" uuid, closes_at timestamptz
    )
), opened AS (
    INSERT INTO delivery_digest AS digest (id, recipient_id, "group", closes_at, sample, carriers)
    SELECT DISTINCT ON ("group") id, recipient_id, "group", closes_at, '[]', '{}'
    FROM joining
    ORDER BY "group"
    ON CONFLICT ("group") WHERE count IS NULL DO UPDATE SET closes_at = CASE
        WHEN digest.closes_at > %(now)s THEN digest.closes_at
        WHEN EXISTS (
            SELECT FROM queue_notification AS event
            JOIN queue_delivery AS delivery ON delivery.notification_id = event.id
            WHERE event.digest_id = digest.id
                AND delivery.status IN ('scheduled', 'queued', 'sending')
        ) THEN digest.closes_at
        ELSE excluded.closes_at
    END
    RETURNING id, "group"
), locked AS (
    SELECT notification.id, opened.id AS digest_id
    FROM joining
    JOIN opened USING ("group")
    JOIN queue_notification AS notification ON notification.id = joining.notification_id
    ORDER BY notification.id
    FOR NO KEY UPDATE OF notification
)
-- Another device's delivery may have joined a digest for this notification already.
UPDATE queue_notification AS notification
SET digest_id = coalesce(notification.digest_id, locked.digest_id)
FROM locked
WHERE notification.id = locked.id
RETURNING notification.id, notification.digest_id
