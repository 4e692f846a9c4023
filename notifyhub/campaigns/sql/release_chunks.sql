-- Make `amount` of each stream's longest due chunks claimable, with no rate to charge.
WITH chosen AS MATERIALIZED (
    SELECT due.*
    FROM jsonb_to_recordset(%(rows)s) AS stream (
        run bigint, queue text, region text, blocked_by text, amount int
    ), LATERAL (
        SELECT id, run_id, split_part(queue, '.', 1) AS channel, status, size FROM queue_chunk
        WHERE run_id = stream.run AND state = 'waiting' AND queue = stream.queue
            AND region = stream.region AND blocked_by = stream.blocked_by AND due_at <= %(now)s
        ORDER BY due_at, id LIMIT stream.amount
        FOR UPDATE SKIP LOCKED
    ) AS due
), released AS (
    UPDATE queue_chunk SET state = 'released', status = 'queued', weight = NULL
    WHERE id = ANY(ARRAY(SELECT id FROM chosen))
)
INSERT INTO delivery_tally (run_id, channel, name, amount)
SELECT run_id, channel, step.name, sum(step.amount)
FROM chosen, LATERAL (VALUES (status, -size), ('queued', size)) AS step (name, amount)
WHERE status <> 'queued'
GROUP BY run_id, channel, step.name
