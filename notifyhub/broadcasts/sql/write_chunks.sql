INSERT INTO queue_chunk (
    run_id, queue, producer_id, tier, recipients, size, due_at, status, reason,
    state, region, blocked_by, started, recorded
)
SELECT %(run)s, queue, %(producer)s, tier, recipients::bigint[], size, %(due_at)s, %(status)s,
    %(reason)s, 'released', '', '', '', '{}'
FROM json_to_recordset(%(rows)s) AS chunk (tier int, recipients text, size int),
    unnest(%(queues)s::text[]) AS queue
