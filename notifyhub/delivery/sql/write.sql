-- Move locked deliveries, each by its last change, and append their events.
WITH change AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s) AS change (
        id uuid, delivery_id uuid, logged bool, kind text, status text, reason text,
        due_at timestamptz, check_at timestamptz, refund int, provider text, result text,
        code text, detail text, message_id text, receipt_key text
    )
), move AS (
    SELECT DISTINCT ON (delivery_id) * FROM change WHERE status <> '' ORDER BY delivery_id, id DESC
), moved AS (
    UPDATE delivery_delivery AS delivery
    SET status = move.status, reason = move.reason, check_at = move.check_at,
        due_at = coalesce(move.due_at, delivery.due_at),
        attempts = greatest(delivery.attempts - move.refund, 0),
        provider = coalesce(nullif(move.provider, ''), delivery.provider),
        message_id = coalesce(nullif(move.message_id, ''), delivery.message_id),
        updated_at = %(now)s
    FROM move
    WHERE delivery.id = move.delivery_id
)
INSERT INTO delivery_event (
    id, delivery_id, at, kind, status, reason, due_at,
    provider, result, code, detail, message_id, receipt_key
)
SELECT id, delivery_id, %(now)s, kind, status, reason, due_at,
    provider, result, code, detail, message_id, receipt_key
FROM change
WHERE logged
ON CONFLICT (id) DO NOTHING  -- a commit whose answer was lost is made again
