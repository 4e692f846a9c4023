-- Empty some of a person's events, and delete their data.
WITH emptied AS (
    UPDATE log_product_event
    SET recipient_id = NULL, tenant_id = NULL, idempotency_key = '', fingerprint = NULL, keys = NULL
    WHERE recipient_id = %(recipient_id)s AND id = ANY(ARRAY(
        SELECT id FROM log_product_event WHERE recipient_id = %(recipient_id)s LIMIT %(limit)s
    ))
    RETURNING id, received_at
), deleted AS (
    DELETE FROM log_content
    WHERE id = ANY(ARRAY(SELECT id FROM emptied))
        AND ended_at BETWEEN (SELECT min(received_at) FROM emptied)
            AND (SELECT max(received_at) FROM emptied)
)
SELECT id FROM emptied
