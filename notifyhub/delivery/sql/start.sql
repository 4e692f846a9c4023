-- Mark deliveries as started and count the attempt. Those whose lease is gone (cancelled,
-- confirmed by a receipt, or recovered by the tick) are not returned, and must not be sent.
WITH held AS (
    SELECT given.*
    FROM jsonb_to_recordset(%(rows)s) AS given (
        id uuid, lease int, address text, provider text, template_version_id bigint,
        locale text, content jsonb, body_hash uuid
    )
    JOIN queue_delivery AS delivery ON delivery.id = given.id
    -- Statistics say that almost no row is sending. Without the CASE, the planner may then compare
    -- every sending row with every given row.
    WHERE CASE WHEN delivery.lease = given.lease THEN delivery.status = 'sending' END
    ORDER BY delivery.id
    FOR UPDATE OF delivery
)
UPDATE queue_delivery AS delivery
SET started_at = %(now)s, attempts = attempts + 1, reason = '', message_id = '',
    address = held.address, provider = held.provider,
    template_version_id = held.template_version_id, locale = held.locale,
    content = held.content, body_hash = held.body_hash
FROM held
WHERE delivery.id = held.id
RETURNING delivery.id::text
