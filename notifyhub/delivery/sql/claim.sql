-- Lease due deliveries of one queue: a suspect alone, or else a batch that producers share equally.
-- Rows are read and locked only as the final LIMIT asks for them.
WITH named AS MATERIALIZED (
    -- Queued rows are due by the clock of the host that accepted them, which may be ahead.
    -- The CASE keeps the planner on the primary key, however short it believes the queue to be.
    SELECT id, status, lane, producer_id FROM queue_delivery
    WHERE id = ANY(%(ids)s::uuid[])
        AND CASE WHEN queue = %(queue)s AND lane IN (0, 1)
            THEN status = 'queued' OR (status = 'scheduled' AND due_at <= %(now)s) END
    LIMIT %(limit)s
    FOR UPDATE SKIP LOCKED
), stream AS MATERIALIZED (
    -- In the order in which a producer's deliveries go. The named ones have no `blocked_by`.
    -- `rooms` lists the providers in service. Producers share the room of each.
    SELECT lane, producer_id, blocked_by,
        CASE
            WHEN lane = 2 THEN NULL
            WHEN lane IN (-2, 0) THEN 1
            WHEN lane = 1 OR %(rooms)s::jsonb ? blocked_by THEN 2
            ELSE 3
        END AS priority,
        CASE WHEN lane < 0 THEN ceil(
            (%(rooms)s::jsonb ->> blocked_by)::float8 / count(*) OVER (PARTITION BY lane, blocked_by)
        )::bigint END AS room
    FROM (
        SELECT * FROM delivery_streams(%(queue)s) WHERE due_at <= %(now)s
        UNION ALL SELECT DISTINCT lane, producer_id, NULL, '-infinity'::timestamptz FROM named
    ) AS due
    ORDER BY lane <> 0, lane, due_at
), suspect AS (
    SELECT due.* FROM stream, LATERAL (
        SELECT id, status FROM queue_delivery
        WHERE queue = %(queue)s AND lane = stream.lane AND producer_id = stream.producer_id
            AND blocked_by = stream.blocked_by
            AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
        ORDER BY due_at LIMIT 1
        FOR UPDATE SKIP LOCKED
    ) AS due
    WHERE %(suspects)s AND stream.lane = 2
    LIMIT 1
), turn AS (
    -- Each producer takes its share. If there are several, a second round hands out what is unused.
    -- The order is random, so that a claim of one is fair too.
    SELECT priority, producer_id,
        (round - 1) * share AS taken, CASE WHEN round = 1 THEN share END AS most
    FROM (
        SELECT priority, producer_id, count(*) OVER rivals AS producers,
            ceil(%(limit)s::bigint / (count(*) OVER rivals)::float8)::bigint AS share
        FROM stream WHERE priority IS NOT NULL AND room IS DISTINCT FROM 0
        GROUP BY priority, producer_id
        WINDOW rivals AS (PARTITION BY priority)
    ) AS shares, unnest(CASE WHEN producers = 1 THEN '{{1}}' ELSE '{{1,2}}' END::int[]) AS round
    ORDER BY priority, round, random()
), batch AS (
    SELECT own.* FROM turn, LATERAL (
        SELECT due.* FROM stream, LATERAL (
            SELECT id, status FROM named
            WHERE stream.blocked_by IS NULL AND lane = stream.lane
                AND producer_id = stream.producer_id
            UNION ALL SELECT * FROM (
                SELECT id, status FROM queue_delivery
                WHERE queue = %(queue)s AND lane = stream.lane AND producer_id = stream.producer_id
                    AND blocked_by = stream.blocked_by
                    AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
                    AND id NOT IN (SELECT id FROM named)
                ORDER BY due_at LIMIT least(stream.room, %(limit)s)
                FOR UPDATE SKIP LOCKED
            ) AS longest_due
        ) AS due
        WHERE stream.priority = turn.priority AND stream.producer_id = turn.producer_id
        OFFSET turn.taken LIMIT turn.most
    ) AS own
    LIMIT %(limit)s
), chosen AS (
    SELECT * FROM suspect UNION ALL SELECT * FROM batch WHERE NOT EXISTS (SELECT FROM suspect)
), claimed AS (
    UPDATE queue_delivery
    SET status = 'sending', lease = lease + 1, check_at = %(until)s, started_at = NULL,
        content = NULL, lane = CASE WHEN lane < 0 THEN lane + 2 ELSE lane END, blocked_by = ''
    WHERE id = ANY(ARRAY(SELECT id FROM chosen))
    RETURNING {columns}
), tallied AS (
    -- A run counts what is claimed as queued, and no pacer has moved a broadcast's held rows there.
    INSERT INTO delivery_tally (run_id, channel, name, amount)
    SELECT run_id, channel, name, sum(amount)
    FROM claimed, (VALUES ('scheduled', -1), ('queued', 1)) AS step (name, amount)
    WHERE run_id IS NOT NULL AND id NOT IN (SELECT id FROM chosen WHERE status = 'queued')
    GROUP BY run_id, channel, name
)
-- A row of nulls says that a broadcast is due, so that no claim needs another query to learn it.
SELECT * FROM claimed UNION ALL (
    SELECT claimed.* FROM broadcast_streams(%(queue)s) AS stream LEFT JOIN claimed ON false
    WHERE stream.due_at <= %(now)s LIMIT 1
)
