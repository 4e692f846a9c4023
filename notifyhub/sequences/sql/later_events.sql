-- These people's events of these names, since these times, with their key in each sequence.
SELECT event.recipient_id, event.tenant_id, own.key, own.value, event.occurred_at, event.name
FROM jsonb_to_recordset(%(rows)s) AS wanted (recipient_id bigint, name text, at timestamptz),
LATERAL (
    SELECT recipient_id, tenant_id, occurred_at, name, keys FROM log_product_event
    WHERE recipient_id = wanted.recipient_id AND name = wanted.name AND occurred_at >= wanted.at
        AND received_at >= %(since)s AND received_at >= wanted.at - %(early_by)s
    OFFSET 0
) AS event,
jsonb_each_text(event.keys) AS own
