-- Lock and return those of these notifications that settled long enough ago, so that no receipt,
-- replay or move gets in between. A row that someone else has locked counts as unsettled.
WITH notification AS MATERIALIZED (
    SELECT id FROM {store}_notification
    WHERE id = ANY(%(ids)s::uuid[]) AND coalesce(cleared_at < %(cooled_since)s, true)
    FOR UPDATE SKIP LOCKED
), quiet AS MATERIALIZED (
    SELECT id FROM {store}_delivery
    WHERE notification_id = ANY(ARRAY(SELECT id FROM notification))
        AND status <> ALL(%(unsettled)s::text[]) AND updated_at <= %(quiet_since)s
    FOR UPDATE SKIP LOCKED
)
SELECT id FROM notification
EXCEPT SELECT notification_id FROM {store}_delivery
WHERE notification_id = ANY(%(ids)s::uuid[]) AND id NOT IN (SELECT id FROM quiet)
