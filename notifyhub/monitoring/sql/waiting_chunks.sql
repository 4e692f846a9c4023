-- The people in the chunks of campaigns' open runs. The pacer and the workers keep the released
-- and leased chunks few. Of those that wait for the pacer, each stream is read up to `most`.
SELECT run.id, run.state = 'paused', run.started_at, queue, region, blocked_by, chunk.state,
    chunk.started_at IS NOT NULL, due_at > %(now)s,
    count(*), sum(size), min(coalesce(chunk.started_at, due_at))
FROM delivery_run AS run, LATERAL (
    SELECT found.* FROM paced_streams(run.id) AS stream, LATERAL (
        SELECT {columns} FROM queue_chunk
        WHERE run_id = run.id AND state = 'waiting' AND queue = stream.queue
            AND region = stream.region AND blocked_by = stream.blocked_by
        ORDER BY due_at LIMIT %(most)s
    ) AS found
    UNION ALL
    SELECT {columns} FROM queue_chunk WHERE run_id = run.id AND state IN ('leased', 'released')
) AS chunk
WHERE finished_at IS NULL AND campaign_id IS NOT NULL
GROUP BY run.id, queue, region, blocked_by, chunk.state, 8, 9
