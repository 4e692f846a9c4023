-- Make each stream's longest due deliveries claimable. They join the back of their queue, so
-- that bulk messages from the API keep their turn.
WITH chosen AS MATERIALIZED (
    SELECT due.*
    FROM jsonb_to_recordset(%(rows)s) AS stream (
        run bigint, queue text, region text, blocked_by text, amount int
    ), LATERAL (
        SELECT id, run_id, channel, status FROM queue_delivery
        WHERE run_id = stream.run AND lane = 3 AND queue = stream.queue AND region = stream.region
            AND blocked_by = stream.blocked_by
            AND status IN ('scheduled', 'queued', 'sending', 'unknown') AND due_at <= %(now)s
        ORDER BY due_at LIMIT stream.amount
        FOR UPDATE SKIP LOCKED
    ) AS due
), released AS (
    UPDATE queue_delivery
    SET status = 'queued', due_at = %(now)s,
        lane = CASE WHEN lost_leases >= %(suspect_after)s THEN 2 ELSE 1 END
    WHERE id = ANY(ARRAY(SELECT id FROM chosen))
)
INSERT INTO delivery_tally (run_id, channel, name, amount)
SELECT run_id, channel, step.name, sum(step.amount)
FROM chosen, LATERAL (VALUES (status, -1), ('queued', 1)) AS step (name, amount)
WHERE status <> 'queued'
GROUP BY run_id, channel, step.name
