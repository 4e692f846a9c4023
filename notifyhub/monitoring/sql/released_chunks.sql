-- The people of running campaigns whom workers may claim. Any claim changes the last column.
SELECT run.id, queue, blocked_by, sum(size), sum(chunk.id * size)
FROM delivery_run AS run, LATERAL (
    SELECT id, queue, blocked_by, size FROM queue_chunk
    WHERE run_id = run.id AND state = 'released' OFFSET 0
) AS chunk
WHERE finished_at IS NULL AND run.state = 'running'
GROUP BY 1, 2, 3
