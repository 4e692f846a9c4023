-- One index probe for each stream of each queue, however many rows wait for later.
SELECT name FROM unnest(%(queues)s::text[]) AS queues (name)
WHERE EXISTS (SELECT FROM delivery_streams(name) WHERE due_at <= %(now)s)
OR EXISTS (SELECT FROM broadcast_streams(name) WHERE due_at <= %(now)s) OR (
    SELECT true FROM delivery_run AS run, LATERAL (
        SELECT FROM queue_chunk AS chunk
        LEFT JOIN queue_stall AS stall USING (run_id, queue, blocked_by)
        WHERE run_id = run.id AND chunk.state = 'released' AND queue = name
            AND coalesce(stall.until <= %(now)s, true)
        LIMIT 1
    ) AS claimable
    WHERE finished_at IS NULL AND campaign_id IS NOT NULL AND run.state = 'running'
    LIMIT 1
)
