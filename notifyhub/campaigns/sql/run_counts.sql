-- One snapshot of the totals, the tallies not yet added to them, and what is being sent just now.
WITH claimed AS (
    -- OFFSET keeps the planner on the index of leases, since a broadcast may hold many rows.
    SELECT run_id, channel, count(*) AS amount
    FROM (SELECT run_id, channel FROM queue_delivery WHERE status = 'sending' OFFSET 0) AS leased
    WHERE run_id = ANY(%(runs)s::bigint[])
    GROUP BY run_id, channel
    UNION ALL SELECT run_id, split_part(queue, '.', 1), size FROM queue_chunk
    WHERE run_id = ANY(%(runs)s::bigint[]) AND state = 'leased'
)
SELECT run_id, channel, name, sum(amount)::bigint FROM (
    SELECT run_id, channel, name, amount FROM delivery_total WHERE run_id = ANY(%(runs)s::bigint[])
    UNION ALL
    SELECT run_id, channel, name, amount FROM delivery_tally WHERE run_id = ANY(%(runs)s::bigint[])
    UNION ALL SELECT run_id, channel, 'sending', amount FROM claimed
    UNION ALL SELECT run_id, channel, 'queued', -amount FROM claimed
) AS parts
GROUP BY run_id, channel, name
