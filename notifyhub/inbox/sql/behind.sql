-- The inboxes that have moved past a reader's number, or whose person or tenant is gone.
SELECT DISTINCT reader.inbox_id
FROM unnest(%(recipients)s::bigint[], %(inboxes)s::bigint[], %(afters)s::bigint[])
    AS reader (recipient_id, inbox_id, after)
JOIN preferences_recipient AS recipient ON recipient.id = reader.recipient_id
LEFT JOIN inbox_inbox AS inbox ON inbox.id = reader.inbox_id
WHERE inbox.seq > reader.after OR recipient.erased_id IS NOT NULL
    OR reader.inbox_id < 0 AND NOT EXISTS (
        SELECT FROM inbox_tenantinbox AS own JOIN preferences_tenant AS tenant ON tenant.id = tenant_id
        WHERE own.id = -reader.inbox_id AND tenant.live AND tenant.created_at = tenant_created_at
    )
