-- One snapshot of the totals, the tallies not yet added to them, and what is being sent just now.
WITH claimed AS (
    SELECT runs.id AS run_id, released.*
    FROM unnest(%(runs)s::bigint[]) AS runs (id), LATERAL (
        SELECT channel, count(*) FILTER (WHERE status = 'sending') AS amount
        FROM queue_delivery
        WHERE run_id = runs.id AND lane < 3
            AND status IN ('scheduled', 'queued', 'sending', 'unknown')
        GROUP BY channel
        UNION ALL SELECT split_part(queue, '.', 1), size FROM queue_chunk
        WHERE run_id = runs.id AND state = 'leased'
    ) AS released
)
SELECT run_id, channel, name, sum(amount)::bigint FROM (
    SELECT run_id, channel, name, amount FROM delivery_total WHERE run_id = ANY(%(runs)s::bigint[])
    UNION ALL
    SELECT run_id, channel, name, amount FROM delivery_tally WHERE run_id = ANY(%(runs)s::bigint[])
    UNION ALL SELECT run_id, channel, 'sending', amount FROM claimed
    UNION ALL SELECT run_id, channel, 'queued', -amount FROM claimed
) AS parts
GROUP BY run_id, channel, name
