-- Move up to `limit` people of one released chunk into a new, leased one. Runs are tried in random
-- order. Within a run, what a rate has let through goes first, since it is little.
WITH chosen AS MATERIALIZED (
    SELECT next.* FROM (
        SELECT id FROM delivery_run WHERE finished_at IS NULL AND state = 'running' ORDER BY random()
    ) AS run, LATERAL (
        SELECT chunk.id, least(
            size, %(limit)s, (%(rooms)s::jsonb ->> chunk.blocked_by)::int,
            CASE WHEN stall.until IS NOT NULL THEN %(probe)s::int END
        ) AS taken, size, recipients, chunk.run_id, region, due_at, chunk.blocked_by, weight
        FROM queue_chunk AS chunk LEFT JOIN queue_stall AS stall USING (run_id, queue, blocked_by)
        WHERE chunk.run_id = run.id AND state = 'released' AND chunk.queue = %(queue)s
            AND coalesce(stall.until <= %(now)s, true)
            AND coalesce((%(rooms)s::jsonb ->> chunk.blocked_by)::int > 0, true)
        ORDER BY weight IS NULL, chunk.id LIMIT 1
        FOR UPDATE OF chunk SKIP LOCKED
    ) AS next
    LIMIT 1
), shortened AS (
    UPDATE queue_chunk AS chunk
    SET recipients = chosen.recipients[taken + 1:], size = chosen.size - taken
    FROM chosen WHERE chunk.id = chosen.id AND taken < chosen.size
), emptied AS (
    DELETE FROM queue_chunk WHERE id = (SELECT id FROM chosen WHERE taken = size)
)
INSERT INTO queue_chunk (
    run_id, queue, region, recipients, size, due_at, blocked_by, weight,
    state, status, reason, leased_until, started, recorded
)
SELECT run_id, %(queue)s, region, recipients[:taken], taken, due_at, blocked_by, weight,
    'leased', 'queued', '', %(until)s, '', '{{}}'
FROM chosen
RETURNING {columns}
