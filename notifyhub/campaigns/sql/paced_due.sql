-- How many deliveries, and how many people in chunks, are due in each stream, counting no further
-- than could be released. Naming all four open statuses keeps the planner on the index by run.
SELECT (
    SELECT count(*) FROM (
        SELECT FROM queue_delivery
        WHERE run_id = stream.run AND lane = 3 AND queue = stream.queue AND region = stream.region
            AND blocked_by = stream.blocked_by
            AND status IN ('scheduled', 'queued', 'sending', 'unknown') AND due_at <= %(now)s
        ORDER BY due_at LIMIT stream.amount
    ) AS due
), (
    SELECT coalesce(sum(size), 0) FROM (
        SELECT size FROM queue_chunk
        WHERE run_id = stream.run AND state = 'waiting' AND queue = stream.queue
            AND region = stream.region AND blocked_by = stream.blocked_by AND due_at <= %(now)s
        ORDER BY due_at, id LIMIT least(stream.amount, %(most_chunks)s)
    ) AS due
)
FROM ROWS FROM (
    jsonb_to_recordset(%(rows)s)
        AS (run bigint, queue text, region text, blocked_by text, amount int)
) WITH ORDINALITY AS stream
ORDER BY ordinality
