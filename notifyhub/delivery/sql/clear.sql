-- Note when these notifications first passed cooldown and collapse, locking them in id order.
UPDATE queue_notification SET cleared_at = %(now)s
WHERE id IN (
    SELECT id FROM queue_notification
    WHERE id = ANY(%(ids)s::uuid[]) AND cleared_at IS NULL
    ORDER BY id
    FOR NO KEY UPDATE
)
