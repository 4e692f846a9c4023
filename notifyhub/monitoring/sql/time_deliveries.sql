-- The latency of a sample of the accepted attempts, by minute, priority and bucket. It uses
-- subqueries instead of joins, so that the planner cannot choose to read a whole table.
WITH accepted AS MATERIALIZED (
    SELECT at, delivery_id,
        (SELECT queue LIKE '%%.high' FROM queue_delivery WHERE id = delivery_id) AS urgent
    FROM (
        SELECT at, delivery_id, row_number() OVER () - 1 AS place FROM queue_event
        WHERE id = ANY(ARRAY({events})) AND kind = 'attempt' AND result = 'accepted'
    ) AS attempt
    WHERE place %% %(stride)s = 0
), timed AS MATERIALIZED (
    SELECT at, urgent, %(stride)s * least(stride, total - place) AS weight, (
        SELECT greatest(extract(epoch FROM sample.at - greatest(
            (SELECT created_at FROM queue_notification WHERE id = notification_id),
            (
                -- The end of a hold, or the moment of a replay or of a fallback's turn.
                SELECT max(CASE WHEN hold.status = 'queued' THEN hold.at
                    ELSE least(hold.due_at, delivery.due_at) END)
                FROM queue_event AS hold
                WHERE hold.delivery_id = delivery.id
                    AND (hold.status = 'queued' OR hold.reason = ANY(%(holds)s))
            )
        )), 0)::float8
        FROM queue_delivery AS delivery WHERE delivery.id = sample.delivery_id
    ) AS seconds
    FROM (
        SELECT urgent, count(*) AS total, (count(*) - 1) / %(timed)s + 1 AS stride
        FROM accepted WHERE urgent IS NOT NULL GROUP BY urgent
    ) AS priority, LATERAL (
        SELECT at, delivery_id, row_number() OVER () - 1 AS place
        FROM accepted WHERE accepted.urgent = priority.urgent
    ) AS sample
    WHERE place %% stride = 0
)
SELECT date_bin('1 minute', at, 'epoch'), urgent, width_bucket(seconds, %(buckets)s::float8[]),
    sum(weight)::bigint, sum(weight * seconds * 1000)::bigint
FROM timed GROUP BY 1, 2, 3
