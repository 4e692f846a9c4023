-- For each reader, in order: whether its person or its tenant is gone, the inbox's latest number,
-- and its unread messages.
SELECT recipient.id IS NULL OR recipient.erased_id IS NOT NULL,
    reader.inbox_id < 0 AND NOT EXISTS (
        SELECT FROM inbox_tenantinbox AS own JOIN preferences_tenant AS tenant ON tenant.id = tenant_id
        WHERE own.id = -reader.inbox_id AND tenant.live AND tenant.created_at = tenant_created_at
            AND own.recipient_id = reader.recipient_id
    ),
    coalesce(inbox.seq, 0), unread.*
FROM unnest(%(recipients)s::bigint[], %(inboxes)s::bigint[], %(apps)s::text[])
    WITH ORDINALITY AS reader (recipient_id, inbox_id, app, place)
LEFT JOIN preferences_recipient AS recipient ON recipient.id = reader.recipient_id
LEFT JOIN inbox_inbox AS inbox ON inbox.id = reader.inbox_id,
LATERAL (
    SELECT count(*), min(expires_at) FROM inbox_message
    WHERE inbox_id = reader.inbox_id
        AND read_at IS NULL AND archived_at IS NULL AND NOT withdrawn
        AND coalesce(expires_at > %(now)s, true)
        AND (reader.app = '' OR apps = '{}' OR reader.app = ANY(apps))
) AS unread
ORDER BY reader.place
