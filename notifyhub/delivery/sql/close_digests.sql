-- Freeze the content of digests that the caller has locked. Cancelled and expired events are left
-- out, and on each channel the newest event carries the message, since it has the newest addresses.
-- Run again on a closed one, it counts anew and gives a carrier to each channel that has none.
UPDATE delivery_digest AS digest
SET (count, sample, actor_ids, actor_count, carriers) = (
    WITH live AS (
        SELECT notification.id, notification.occurred_at, notification.actor_id, delivery.channel
        FROM queue_notification AS notification
        JOIN queue_delivery AS delivery ON delivery.notification_id = notification.id
        WHERE notification.digest_id = digest.id
            AND (
                delivery.status IN ('scheduled', 'queued', 'sending') OR reason = 'digested'
                OR delivery.status = 'dead' AND digest.carriers ->> channel = notification.id::text
            )
            AND notification.secrets IS DISTINCT FROM '{}'
            AND NOT delivery.cancelled
            -- Nor a broadcast that is cancelled, or whose list the person has left.
            AND (notification.run_id IS NULL OR (
                SELECT state <> 'cancelled' AND (list_id IS NULL OR last_member_id >= (
                    SELECT member.id FROM campaigns_listmember AS member
                    JOIN campaigns_recipientlist AS list ON list.id = member.list_id
                    WHERE list.id = run.list_id AND list.name IS NOT NULL
                        AND member.recipient_id = notification.recipient_id
                ))
                FROM delivery_run AS run WHERE run.id = notification.run_id
            ))
            AND coalesce(delivery.expires_at > %(now)s, true)
    ), earliest AS (
        SELECT DISTINCT occurred_at, id FROM live ORDER BY occurred_at, id LIMIT %(sample)s
    ), actors AS (
        SELECT DISTINCT ON (actor_id) actor_id, occurred_at, id FROM live
        WHERE actor_id IS NOT NULL ORDER BY actor_id, occurred_at, id
    ), newest AS (
        SELECT DISTINCT ON (channel) channel, id FROM live ORDER BY channel, id DESC
    )
    SELECT
        (SELECT count(DISTINCT id) FROM live),
        (
            SELECT coalesce(jsonb_agg(
                jsonb_build_object(
                    'data', coalesce((SELECT data FROM delivery_run WHERE id = run_id), data),
                    'occurred_at', earliest.occurred_at
                ) || jsonb_strip_nulls(jsonb_build_object('actor_id', actor_id))
                ORDER BY earliest.occurred_at, id
            ), '[]')
            FROM earliest JOIN queue_notification USING (id)
        ),
        to_jsonb(ARRAY(SELECT actor_id FROM actors ORDER BY occurred_at, id LIMIT %(actors)s)),
        (SELECT count(*) FROM actors),
        (SELECT coalesce(jsonb_object_agg(channel, id), '{}') FROM newest) || digest.carriers
)
WHERE id = ANY(%(ids)s::uuid[])
