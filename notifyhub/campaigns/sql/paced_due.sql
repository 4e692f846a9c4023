-- How many deliveries are due in each stream, counting no further than could be released.
-- Naming all four open statuses keeps the planner on the index by run.
SELECT (
    SELECT count(*) FROM (
        SELECT FROM delivery_delivery
        WHERE run_id = stream.run AND lane = 3 AND queue = stream.queue AND region = stream.region
            AND status IN ('scheduled', 'queued', 'sending', 'unknown') AND due_at <= %(now)s
        ORDER BY due_at LIMIT stream.amount
    ) AS due
)
FROM ROWS FROM (
    jsonb_to_recordset(%(rows)s) AS (run bigint, queue text, region text, amount int)
) WITH ORDINALITY AS stream
ORDER BY ordinality
