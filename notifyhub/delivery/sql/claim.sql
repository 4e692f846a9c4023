-- Lease due deliveries of one queue: a suspect alone, or else critical ones, then those that
-- the task names, then the longest due. Each part reads only its own stretch of the index.
WITH suspect AS (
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
), named AS (
    -- Queued rows are due by the clock of the host that accepted them, which may be ahead.
    -- The CASE keeps the planner on the primary key, however short it believes the queue to be.
    SELECT id FROM delivery_delivery
    WHERE id = ANY(%(ids)s::uuid[])
        AND CASE WHEN queue = %(queue)s AND lane < 2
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
    UNION ALL SELECT id FROM named WHERE id NOT IN (SELECT id FROM critical)
    UNION ALL SELECT id FROM ordinary WHERE id NOT IN (SELECT id FROM named)
    LIMIT %(limit)s
)
UPDATE delivery_delivery
SET status = 'sending', lease = lease + 1, check_at = %(until)s, started_at = NULL, content = NULL
WHERE id = ANY(ARRAY(
    SELECT id FROM suspect
    UNION ALL SELECT id FROM batch WHERE NOT EXISTS (SELECT FROM suspect)
))
RETURNING {columns}
