-- What the pacer has released and no worker has claimed yet.
SELECT runs.id, ahead.*
FROM unnest(%(runs)s::bigint[]) AS runs (id), LATERAL (
    SELECT queue, region, count(*) FILTER (WHERE status = 'queued')
    FROM delivery_delivery
    WHERE run_id = runs.id AND lane < 3 AND status IN ('scheduled', 'queued', 'sending', 'unknown')
    GROUP BY queue, region
) AS ahead
