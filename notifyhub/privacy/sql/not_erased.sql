-- Those of these notifications that are in the queue, or that still hold something to erase.
SELECT id FROM history_notification
WHERE id = ANY(%(ids)s::uuid[]) AND ended_at >= %(since)s AND (
    NOT archived OR (idempotency_key, collapse_key, locale) <> ('', '', '') OR "to" IS NOT NULL
    OR digest_id IS NOT NULL OR attachment_bytes IS NOT NULL OR secrets IS NULL OR data <> '{}'
)
UNION SELECT notification_id FROM history_delivery AS delivery
WHERE notification_id = ANY(%(ids)s::uuid[]) AND ended_at >= %(since)s AND (
    address <> '' OR (
        SELECT true FROM history_event
        WHERE delivery_id = delivery.id AND ended_at = delivery.ended_at AND detail <> ''
            AND ended_at >= %(since)s
        LIMIT 1
    )
)
