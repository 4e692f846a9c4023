-- Joins each `event` to its delivery and its notification. They move together, so the event's
-- `ended_at` names their partition. A compact record has no notification: its run stands for one.
CROSS JOIN LATERAL (
    SELECT * FROM history_delivery
    WHERE id = event.delivery_id AND ended_at = event.ended_at AND ended_at >= %(since)s
    LIMIT 1
) AS delivery
LEFT JOIN LATERAL (
    SELECT * FROM history_notification
    WHERE id = delivery.notification_id AND delivery.recipient_id IS NULL
        AND ended_at = event.ended_at AND ended_at >= %(since)s
    LIMIT 1
) AS notification ON true
