-- For each notification: whether part of it has yet to leave, when it left, and what is reported
-- of it. A fallback step is waited for only once it is to go, and dates it only if nothing else left.
-- One that went inside a digest shares the fate of the delivery that carried it.
SELECT own.notification_id,
    bool_or(delivery.status IN ('scheduled', 'queued', 'sending') AND delivery.reason <> 'fallback'),
    coalesce(max(seen.left_at) FILTER (WHERE coalesce(delivery.step, 0) = 0), min(seen.left_at)),
    array_remove(ARRAY[
        CASE WHEN bool_or(delivery.status = 'delivered' OR seen.opened) THEN 'delivered' END,
        CASE WHEN bool_or(seen.opened) THEN 'opened' END,
        CASE WHEN bool_or(seen.clicked) THEN 'clicked' END
    ], NULL)
FROM history_delivery AS own,
LATERAL (
    SELECT own.id, own.ended_at, own.status, own.reason, own.step
    UNION ALL
    SELECT id, ended_at, status, reason, step FROM history_delivery
    WHERE own.reason = 'digested' AND channel = own.channel AND ended_at >= %(since)s
        AND notification_id = (
            SELECT (carriers ->> own.channel)::uuid FROM delivery_digest WHERE id = (
                SELECT digest_id FROM history_notification
                WHERE id = own.notification_id AND ended_at = own.ended_at AND ended_at >= %(since)s
            )
        )
) AS delivery,
LATERAL (
    SELECT min(at) FILTER (
            WHERE status IN ('sent', 'delivered', 'unknown') OR reason = 'digested'
        ) AS left_at,
        bool_or(result IN ('opened', 'clicked')) AS opened,
        bool_or(result = 'clicked') AS clicked
    FROM history_event
    WHERE delivery_id = delivery.id AND ended_at = delivery.ended_at AND ended_at >= %(since)s
) AS seen
WHERE own.notification_id = ANY(%(ids)s::uuid[]) AND own.ended_at >= %(since)s
GROUP BY own.notification_id
