-- The people in broadcasts' chunks. Each stream is read up to `most` chunks.
SELECT stretch, queue, blocked_by, chunk.started_at IS NOT NULL, run.occurrence > %(now)s,
    count(*), sum(size), min(coalesce(
        chunk.started_at, CASE WHEN run.occurrence > %(now)s THEN run.started_at END, run.occurrence
    ))
FROM (
    SELECT concat_ws(' ', name, 'broadcasts', stream.producer_id, stream.tier, stream.blocked_by)
        AS stretch, found.*
    FROM unnest(%(queues)s::text[]) AS queues (name), broadcast_streams(name) AS stream, LATERAL (
        SELECT run_id, queue, blocked_by, size, started_at FROM queue_chunk
        WHERE queue = name AND state = 'released' AND producer_id > 0
            AND producer_id = stream.producer_id AND tier = stream.tier
            AND blocked_by = stream.blocked_by
        ORDER BY due_at LIMIT %(most)s
    ) AS found
    UNION ALL SELECT 'leased broadcasts', run_id, queue, blocked_by, size, started_at
    FROM queue_chunk WHERE leased_until IS NOT NULL AND producer_id > 0
) AS chunk, LATERAL (
    SELECT started_at, occurrence FROM delivery_run WHERE id = run_id OFFSET 0
) AS run
GROUP BY 1, 2, 3, 4, 5
