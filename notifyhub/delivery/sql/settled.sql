-- Of these locked notifications, return those that can move to the log, each with the time that
-- chooses its partition and whether it has content, and lock their deliveries. Say when to look at
-- the others again.
WITH resting AS MATERIALIZED (
    SELECT id FROM queue_delivery
    WHERE notification_id = ANY(%(ids)s::uuid[]) AND CASE
        WHEN status = 'sent' AND provider = ANY(%(reporting)s::text[])
            THEN updated_at <= %(now)s - %(reports_in)s
        ELSE status IN ('sent', 'delivered', 'skipped', 'failed')
    END AND check_at IS NULL
    FOR UPDATE SKIP LOCKED
), busy_digest AS MATERIALIZED (
    -- Any of a digest's events may yet have to carry it, so they all stay until it has gone.
    SELECT id FROM delivery_digest AS digest
    WHERE id = ANY(ARRAY(SELECT digest_id FROM queue_notification WHERE id = ANY(%(ids)s::uuid[])))
        AND (
            SELECT true FROM queue_notification AS event, LATERAL (
                SELECT FROM queue_delivery WHERE notification_id = event.id
                    AND status NOT IN ('sent', 'delivered', 'skipped', 'failed')
                LIMIT 1
            ) AS unsettled
            WHERE event.digest_id = digest.id LIMIT 1
        )
), verdict AS MATERIALIZED (
    SELECT id, created_at, due_at,
        secrets IS NULL OR data <> '{}' OR any_content AS may_have_content,
        coalesce(all_resting, true) AND secrets_check_at IS NULL
            AND coalesce(digest_id NOT IN (SELECT id FROM busy_digest), true) AS is_settled,
        -- No id and no time in a partition is later than its end, which bounds every search.
        greatest(time_of(id), created_at, occurred_at, cleared_at, last_change) AS ended_at
    FROM queue_notification AS notification, LATERAL (
        SELECT bool_and(id IN (SELECT id FROM resting)) AS all_resting,
            max(greatest(updated_at, time_of(id))) AS last_change,
            coalesce(bool_or(content <> '{}'), false) AS any_content,
            min(due_at) FILTER (WHERE status = 'scheduled') AS due_at
        FROM queue_delivery WHERE notification_id = notification.id
    ) AS deliveries
    WHERE id = ANY(%(ids)s::uuid[])
), put_off AS (
    -- The wait grows with the age, so that a dead letter is seldom looked at.
    UPDATE queue_notification AS notification
    SET archive_at = %(stay)s + greatest(
        due_at, %(now)s + least(2 * (%(now)s - verdict.created_at), interval '5 minutes'),
        %(now)s + (%(now)s - verdict.created_at) / 10, %(now)s
    )
    FROM verdict
    WHERE notification.id = verdict.id AND NOT is_settled
        AND notification.id = ANY(%(ids)s::uuid[])
)
SELECT id, ended_at, may_have_content FROM verdict WHERE is_settled
