-- The latency of a sample of the accepted attempts, by minute, priority and bucket. It uses
-- subqueries instead of joins, so that the planner cannot choose to read a whole table.
WITH accepted AS MATERIALIZED (
    SELECT at, delivery_id, ended_at, (
        -- The last of a million are late by design, so a broadcast counts as bulk.
        SELECT queue LIKE '%%.high' AND run_id IS NULL FROM history_delivery
        WHERE id = delivery_id AND ended_at = attempt.ended_at AND ended_at >= %(since)s
        LIMIT 1
    ) AS urgent
    FROM (
        SELECT at, delivery_id, ended_at, row_number() OVER () - 1 AS place
        FROM ({events}) AS event WHERE kind = 'attempt' AND result = 'accepted'
    ) AS attempt
    WHERE place %% %(stride)s = 0
), timed AS MATERIALIZED (
    SELECT at, urgent, %(stride)s * least(stride, total - place) AS weight, (
        SELECT greatest(extract(epoch FROM event.at - greatest(
            notification.created_at,
            -- A run's message has no event for its send time.
            (
                SELECT CASE WHEN campaign_id IS NULL THEN occurrence
                    ELSE notification.occurred_at END
                FROM delivery_run WHERE id = delivery.run_id
            ),
            (
                -- The end of a hold, or the moment of a replay or of a fallback's turn.
                SELECT max(CASE WHEN hold.status = 'queued' THEN hold.at
                    ELSE least(hold.due_at, delivery.due_at) END)
                FROM history_event AS hold
                WHERE hold.delivery_id = delivery.id
                    AND hold.ended_at = event.ended_at AND hold.ended_at >= %(since)s
                    AND (hold.status = 'queued' OR hold.reason = ANY(%(holds)s))
            )
        )), 0)::float8
        FROM (SELECT sample.*) AS event {subjects}
    ) AS seconds
    FROM (
        SELECT urgent, count(*) AS total, (count(*) - 1) / %(timed)s + 1 AS stride
        FROM accepted WHERE urgent IS NOT NULL GROUP BY urgent
    ) AS priority, LATERAL (
        SELECT at, delivery_id, ended_at, row_number() OVER () - 1 AS place
        FROM accepted WHERE accepted.urgent = priority.urgent
    ) AS sample
    WHERE place %% stride = 0
)
SELECT date_bin('1 minute', at, 'epoch'), urgent, width_bucket(seconds, %(buckets)s::float8[]),
    sum(weight)::bigint, sum(weight * seconds * 1000)::bigint
FROM timed GROUP BY 1, 2, 3
