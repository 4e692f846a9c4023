-- Move up to `limit` people of one released chunk into a new, leased one.
WITH chosen AS MATERIALIZED (
{chosen}
), shortened AS (
    UPDATE queue_chunk AS chunk
    SET recipients = chosen.recipients[taken + 1:], size = chosen.size - taken
    FROM chosen WHERE chunk.id = chosen.id AND taken < chosen.size
), emptied AS (
    DELETE FROM queue_chunk WHERE id = (SELECT id FROM chosen WHERE taken = size)
), tallied AS (
    -- No pacer has counted a broadcast's people as queued.
    INSERT INTO delivery_tally (run_id, channel, name, amount)
    SELECT run_id, split_part(queue, '.', 1), step.*
    FROM chosen, LATERAL (VALUES (status, -taken), ('queued', taken)) AS step (name, amount)
    WHERE status <> 'queued'
)
INSERT INTO queue_chunk (
    run_id, queue, producer_id, tier, region, recipients, size, due_at, blocked_by, weight,
    state, status, reason, leased_until, started, recorded
)
SELECT run_id, queue, producer_id, tier, region, recipients[:taken], taken, due_at, blocked_by,
    weight, 'leased', 'queued', '', %(until)s, '', '{{}}'
FROM chosen
RETURNING {columns}
