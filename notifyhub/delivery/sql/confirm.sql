-- Mark locked deliveries of the log as delivered. An event that one of them implied gets its own row.
WITH change AS MATERIALIZED (
    SELECT * FROM json_to_recordset(%(rows)s) AS change (
        delivery_id uuid, provider text, message_id text
    )
), implied AS (
    INSERT INTO log_event (
        ended_at, at, id, delivery_id, kind, status, reason, paused_by, provider, result, code,
        detail, message_id, receipt_key
    )
    SELECT ended_at, at, id, delivery_id, kind, status, reason, paused_by, provider, result, code,
        detail, message_id, receipt_key
    FROM log_implied_event
    WHERE id = ANY(ARRAY(SELECT delivery_id FROM change)) AND ended_at >= %(since)s AND is_event
)
UPDATE log_delivery AS delivery
SET status = 'delivered', reason = '', updated_at = %(now)s,
    provider = coalesce(nullif(change.provider, ''), delivery.provider),
    message_id = CASE change.message_id
        WHEN '' THEN delivery.message_id ELSE nullif(change.message_id, delivery.id::text) END,
    implies_event = false, result = NULL, code = NULL, detail = NULL
FROM change
WHERE delivery.id = change.delivery_id AND ended_at >= %(since)s
