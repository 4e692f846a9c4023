-- Lock these notifications' rows in the log. Any that another transaction takes are left out.
WITH notification AS (
    SELECT id FROM log_notification
    WHERE id = ANY(%(ids)s::uuid[]) AND ended_at >= %(since)s ORDER BY id FOR UPDATE
), legacy_notification AS (
    SELECT id FROM legacy_notification WHERE id = ANY(%(ids)s::uuid[]) ORDER BY id FOR UPDATE
), delivery AS (
    SELECT id FROM log_delivery
    WHERE notification_id = ANY(%(ids)s::uuid[]) AND ended_at >= %(since)s ORDER BY id FOR UPDATE
), legacy_delivery AS (
    SELECT id FROM legacy_delivery
    WHERE notification_id = ANY(%(ids)s::uuid[]) ORDER BY id FOR UPDATE
)
SELECT 'notification', id FROM notification
UNION ALL SELECT 'notification', id FROM legacy_notification
UNION ALL SELECT 'delivery', id FROM delivery
UNION ALL SELECT 'delivery', id FROM legacy_delivery
