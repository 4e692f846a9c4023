-- For each person, collapse key and scope: the notifications since the last one that was cleared
-- before `settled`, and those that were cleared within the longest cooldown. Older history is never
-- read.
WITH recent AS NOT MATERIALIZED (
    SELECT * FROM history_notification WHERE ended_at >= %(ended_since)s
)
SELECT collapse_group.*, item.*
FROM unnest(%(recipients)s::bigint[], %(keys)s::text[], %(scopes)s::text[])
    AS collapse_group (person, key, scope),
LATERAL (
    SELECT id, type, occurred_at, cleared_at, digest_id FROM recent
    WHERE recipient_id = person AND collapse_key = key AND collapse_key <> ''
        AND collapse_scope = scope
        AND occurred_at >= coalesce((
            SELECT occurred_at FROM recent
            WHERE recipient_id = person AND collapse_key = key AND collapse_key <> ''
                AND collapse_scope = scope AND cleared_at < %(settled)s
            ORDER BY occurred_at DESC LIMIT 1
        ), '-infinity')
    UNION
    SELECT id, type, occurred_at, cleared_at, digest_id FROM recent
    WHERE recipient_id = person AND collapse_key = key AND collapse_scope = scope
        AND cleared_at > %(since)s
) AS item
