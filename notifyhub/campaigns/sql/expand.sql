-- Write a stretch's chunks, once for each of the run's channels.
INSERT INTO queue_chunk (
    run_id, queue, recipients, size, due_at, region, status, reason,
    state, blocked_by, started, recorded
)
SELECT %(run)s, channel || '.bulk', recipients::bigint[], size, due_at, region, status, reason,
    'waiting', '', '', '{}'
FROM json_to_recordset(%(rows)s) AS chunk (
    recipients text, size int, due_at timestamptz, region text, status text, reason text
), unnest(%(channels)s::text[]) AS channel
