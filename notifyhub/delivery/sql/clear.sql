-- Note when these notifications were first let through, locking them in id order.
UPDATE delivery_notification SET cleared_at = %(now)s
WHERE id IN (
    SELECT id FROM delivery_notification
    WHERE id = ANY(%(ids)s::uuid[]) AND cleared_at IS NULL
    ORDER BY id
    FOR NO KEY UPDATE
)
