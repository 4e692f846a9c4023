WITH notifications AS (
    DELETE FROM {store}_notification WHERE id = ANY(%(ids)s::uuid[])
), deliveries AS (
    DELETE FROM {store}_delivery WHERE notification_id = ANY(%(ids)s::uuid[]) RETURNING id, status
), events AS (
    DELETE FROM {store}_event WHERE delivery_id = ANY(ARRAY(SELECT id FROM deliveries))
)
-- A use of a cap counts once its delivery is gone, so those of unsent deliveries go too.
DELETE FROM delivery_capuse
WHERE delivery_id = ANY(ARRAY(SELECT id FROM deliveries WHERE status <> ALL(%(arrived)s::text[])))
