-- For each reader, a page of what it has not received: arrivals that are still worth showing, and
-- changes to messages that it may hold.
SELECT reader.place, entry.*
FROM unnest(%(inboxes)s::bigint[], %(apps)s::text[], %(afters)s::bigint[], %(heads)s::bigint[])
    WITH ORDINALITY AS reader (inbox_id, app, after, head, place),
LATERAL (
    (
        SELECT seq AS number, * FROM inbox_message
        WHERE inbox_id = reader.inbox_id AND seq > reader.after AND seq <= reader.head
            AND archived_at IS NULL AND NOT withdrawn AND coalesce(expires_at > %(now)s, true)
            AND (reader.app = '' OR apps = '{}' OR reader.app = ANY(apps))
        ORDER BY seq LIMIT %(page)s
    ) UNION ALL (
        SELECT changed_seq, * FROM inbox_message
        WHERE inbox_id = reader.inbox_id AND seq <= reader.after
            AND changed_seq > reader.after AND changed_seq <= reader.head
            AND (reader.app = '' OR apps = '{}' OR reader.app = ANY(apps))
        ORDER BY changed_seq LIMIT %(page)s
    )
    ORDER BY number LIMIT %(page)s
) AS entry
ORDER BY reader.place, entry.number
