-- For each person and collapse key: the notifications since the last one that went and has
-- settled, and those that went within the longest cooldown. Older history is never read.
SELECT topic.*, item.*
FROM unnest(%(recipients)s::bigint[], %(keys)s::text[]) AS topic (person, key),
LATERAL (
    SELECT id, type, occurred_at, cleared_at FROM delivery_notification
    WHERE recipient_id = person AND collapse_key = key AND collapse_key <> ''
        AND occurred_at >= coalesce((
            SELECT occurred_at FROM delivery_notification
            WHERE recipient_id = person AND collapse_key = key AND collapse_key <> ''
                AND cleared_at < %(settled)s
            ORDER BY occurred_at DESC LIMIT 1
        ), '-infinity')
    UNION
    SELECT id, type, occurred_at, cleared_at FROM delivery_notification
    WHERE recipient_id = person AND collapse_key = key AND cleared_at > %(since)s
) AS item
