-- For each reader, in order: the inbox's latest number, and its unread messages.
SELECT recipient.id IS NULL OR recipient.erased_id IS NOT NULL, coalesce(inbox.seq, 0), unread.*
FROM unnest(%(recipients)s::bigint[], %(apps)s::text[])
    WITH ORDINALITY AS reader (recipient_id, app, place)
LEFT JOIN preferences_recipient AS recipient ON recipient.id = reader.recipient_id
LEFT JOIN inbox_inbox AS inbox USING (recipient_id),
LATERAL (
    SELECT count(*), min(expires_at) FROM inbox_message
    WHERE recipient_id = reader.recipient_id
        AND read_at IS NULL AND archived_at IS NULL AND NOT withdrawn
        AND coalesce(expires_at > %(now)s, true)
        AND (reader.app = '' OR apps = '{}' OR reader.app = ANY(apps))
) AS unread
ORDER BY reader.place
