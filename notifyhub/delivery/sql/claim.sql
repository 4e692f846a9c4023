-- Lease due deliveries of one queue: a suspect alone, or else critical ones, then those that were
-- blocked by a provider, those that the task names, and the longest due. Each part reads only its
-- own stretch of an index.
WITH RECURSIVE suspect AS (
    SELECT id FROM delivery_delivery
    WHERE %(suspects)s AND queue = %(queue)s AND lane = 2
        AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
    ORDER BY due_at LIMIT 1
    FOR UPDATE SKIP LOCKED
), critical AS (
    SELECT id FROM delivery_delivery
    WHERE queue = %(queue)s AND lane = 0
        AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
    ORDER BY due_at LIMIT %(limit)s
    FOR UPDATE SKIP LOCKED
), blocker (name) AS (
    -- Every provider that has blocked a delivery, by one probe each. It may have left the providers
    -- file.
    SELECT ''::varchar(100)
    UNION ALL SELECT (
        SELECT blocked_by FROM delivery_delivery
        WHERE queue = %(queue)s AND lane < 0 AND status IN ('scheduled', 'queued')
            AND blocked_by > name
        ORDER BY blocked_by LIMIT 1
    ) FROM blocker WHERE name IS NOT NULL
), blocked AS (
    -- `rooms` lists the providers in service. Deliveries blocked by any other come last, below.
    SELECT due.id, lanes.number = -2 OR %(rooms)s::jsonb ? name AS goes_first
    FROM blocker, (VALUES (-2), (-1)) AS lanes (number), LATERAL (
        SELECT id FROM delivery_delivery
        WHERE queue = %(queue)s AND blocked_by = name AND lane = lanes.number AND lane < 0
            AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
        ORDER BY due_at LIMIT least((%(rooms)s::jsonb ->> name)::bigint, %(limit)s)
        FOR UPDATE SKIP LOCKED
    ) AS due
    WHERE name > ''
    ORDER BY lanes.number
), named AS (
    -- Queued rows are due by the clock of the host that accepted them, which may be ahead.
    -- The CASE keeps the planner on the primary key, however short it believes the queue to be.
    SELECT id FROM delivery_delivery
    WHERE id = ANY(%(ids)s::uuid[])
        AND CASE WHEN queue = %(queue)s AND lane IN (0, 1)
            THEN status = 'queued' OR (status = 'scheduled' AND due_at <= %(now)s) END
    FOR UPDATE SKIP LOCKED
), ordinary AS (
    SELECT id FROM delivery_delivery
    WHERE queue = %(queue)s AND lane = 1
        AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
    ORDER BY due_at LIMIT %(limit)s
    FOR UPDATE SKIP LOCKED
), batch AS (
    SELECT id FROM critical
    UNION ALL SELECT id FROM blocked WHERE goes_first
    UNION ALL SELECT id FROM named WHERE id NOT IN (SELECT id FROM critical)
    UNION ALL SELECT id FROM ordinary WHERE id NOT IN (SELECT id FROM named)
    UNION ALL SELECT id FROM blocked WHERE NOT goes_first
    LIMIT %(limit)s
)
UPDATE delivery_delivery
SET status = 'sending', lease = lease + 1, check_at = %(until)s, started_at = NULL, content = NULL,
    lane = CASE WHEN lane < 0 THEN lane + 2 ELSE lane END, blocked_by = ''
WHERE id = ANY(ARRAY(
    SELECT id FROM suspect
    UNION ALL SELECT id FROM batch WHERE NOT EXISTS (SELECT FROM suspect)
))
RETURNING {columns}
