-- The chunk for claim_chunk.sql. Producers have equal chances, and so have each one's streams.
-- None is chosen while a critical message could be claimed.
SELECT next.* FROM (
    SELECT * FROM broadcast_streams(%(queue)s)
    WHERE due_at <= %(now)s AND coalesce((%(rooms)s::jsonb ->> blocked_by)::int > 0, true)
        AND NOT EXISTS (
            SELECT FROM delivery_streams(%(queue)s) AS waiting
            WHERE waiting.lane IN (-2, 0) AND waiting.due_at <= %(now)s
                AND coalesce((%(rooms)s::jsonb ->> waiting.blocked_by)::int > 0, true)
        )
    ORDER BY md5(concat(producer_id, %(now)s)), random()
) AS stream, LATERAL (
    SELECT *, least(size, %(limit)s, (%(rooms)s::jsonb ->> blocked_by)::int) AS taken
    FROM queue_chunk
    WHERE queue = %(queue)s AND state = 'released' AND producer_id > 0
        AND producer_id = stream.producer_id AND tier = stream.tier
        AND blocked_by = stream.blocked_by AND due_at <= %(now)s
    ORDER BY due_at, id LIMIT 1
    FOR UPDATE SKIP LOCKED
) AS next
LIMIT 1
