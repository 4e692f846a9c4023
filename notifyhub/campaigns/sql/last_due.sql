-- One end of an index for each of the run's streams.
SELECT max(greatest((
    SELECT due_at FROM queue_delivery
    WHERE run_id = %(run)s AND lane = 3 AND queue = stream.queue AND region = stream.region
        AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued', 'sending', 'unknown')
    ORDER BY due_at DESC LIMIT 1
), (
    SELECT due_at FROM queue_chunk
    WHERE run_id = %(run)s AND state = 'waiting' AND queue = stream.queue AND region = stream.region
        AND blocked_by = stream.blocked_by
    ORDER BY due_at DESC LIMIT 1
)))
FROM paced_streams(%(run)s) AS stream
