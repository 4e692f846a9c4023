-- Each stream of these runs that has work, with whether it is stalled, and what the pacer has
-- released and no worker has claimed yet: deliveries under a window, and chunks under none.
SELECT runs.id, queue, region, blocked_by, coalesce(until > %(now)s, false),
    ceil(sum(deliveries))::int, sum(chunks)::int
FROM unnest(%(runs)s::bigint[]) AS runs (id), LATERAL (
    SELECT queue, region, blocked_by, 0 AS deliveries, 0 AS chunks FROM paced_streams(runs.id)
    UNION ALL SELECT queue, region, blocked_by, 1, 0 FROM queue_delivery
    WHERE run_id = runs.id AND lane < 3 AND status IN ('scheduled', 'queued', 'sending', 'unknown')
        AND status = 'queued'
    UNION ALL SELECT queue, region, blocked_by, coalesce(size * weight, 0), (weight IS NULL)::int
    FROM queue_chunk WHERE run_id = runs.id AND state = 'released'
) AS stream
LEFT JOIN LATERAL (
    SELECT until FROM queue_stall
    WHERE run_id = runs.id AND queue = stream.queue AND blocked_by = stream.blocked_by
) AS stall ON true
GROUP BY runs.id, queue, region, blocked_by, until
ORDER BY runs.id, queue, region, blocked_by
