-- The people of running campaigns and of broadcasts whom workers may claim. Any claim changes the
-- checksum. So does each new broadcast, and their first chunks are therefore timed too.
SELECT run.id, queue, blocked_by, sum(size), sum(chunk.id * size), NULL
FROM delivery_run AS run, LATERAL (
    SELECT id, queue, blocked_by, size FROM queue_chunk
    WHERE run_id = run.id AND state = 'released' OFFSET 0
) AS chunk
WHERE finished_at IS NULL AND campaign_id IS NOT NULL AND run.state = 'running'
GROUP BY 1, 2, 3
UNION ALL
SELECT NULL, name, '', sum(size), sum(id * size), min(chunk.due_at) FILTER (WHERE stream.tier = 0)
FROM unnest(%(queues)s::text[]) AS queues (name), broadcast_streams(name) AS stream, LATERAL (
    SELECT id, size, due_at FROM queue_chunk
    WHERE queue = name AND state = 'released' AND producer_id > 0
        AND producer_id = stream.producer_id AND tier = stream.tier
        AND blocked_by = stream.blocked_by AND due_at <= %(now)s
    ORDER BY due_at, id LIMIT 2000
) AS chunk
WHERE stream.blocked_by = '' OR stream.blocked_by <> ALL(%(held)s::text[])
GROUP BY name
