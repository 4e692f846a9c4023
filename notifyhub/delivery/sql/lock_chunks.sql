SELECT id, started_at IS NOT NULL, recorded FROM queue_chunk
WHERE id = ANY(%(ids)s::bigint[]) AND state = 'leased'
ORDER BY id
FOR UPDATE
