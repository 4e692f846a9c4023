-- Deliveries that wait, by cause. Each stretch of an index is read up to `most` rows. Those that
-- are due soon have stretches of their own, so millions that are due next week cannot hide them.
WITH waiting AS (
    SELECT concat_ws(' ', queues.name, lanes.number, spans.name) AS stretch, found.*
    FROM unnest(%(queues)s::text[]) AS queues (name), generate_series(-2, 3) AS lanes (number), (
        VALUES ('soon', '-infinity'::timestamptz, %(soon)s), ('later', %(soon)s, 'infinity')
    ) AS spans (name, first, last), LATERAL (
        SELECT queue, run_id, paused_by, CASE
            WHEN run_id = ANY(%(paused_runs)s::bigint[]) THEN 'campaign_paused'
            WHEN paused_by = ANY(%(pauses)s::text[]) THEN 'paused'
            WHEN reason = 'provider_down' AND (due_at > %(now)s OR blocked_by = ANY(%(down)s))
                OR reason = 'rate_limit' OR (reason = 'retry' AND due_at > %(just_now)s) THEN reason
            WHEN status = 'scheduled' AND due_at > %(now)s AND reason <> 'paused' THEN reason
            WHEN status = 'scheduled' AND due_at > %(now)s AND paused_by IN ('user', '')
                THEN 'user_paused'
            WHEN lane = 3 THEN 'campaign'
            ELSE 'due'
        END AS cause, delayed_since, due_at, updated_at
        FROM delivery_delivery
        WHERE queue = queues.name AND lane = lanes.number AND status IN ('scheduled', 'queued')
            AND due_at >= spans.first AND due_at < spans.last
        ORDER BY due_at LIMIT %(most)s
    ) AS found
    UNION ALL (
        -- A held delivery is claimed every few seconds to meet the rules again, and stays held.
        SELECT 'checks', queue, run_id, paused_by, CASE
            WHEN status = 'unknown' THEN 'unknown'
            WHEN status = 'sent' THEN 'receipt'
            WHEN started_at IS NOT NULL THEN 'sending'
            WHEN paused_by = ANY(%(pauses)s::text[]) THEN 'paused'
            WHEN reason IN ('provider_down', 'rate_limit', 'retry') THEN reason
            ELSE 'due'
        END, CASE WHEN started_at IS NULL THEN delayed_since END, due_at, started_at
        FROM delivery_delivery
        WHERE check_at IS NOT NULL
        ORDER BY check_at LIMIT %(most)s
    )
)
SELECT stretch, queue, cause,
    CASE WHEN cause = 'paused' THEN paused_by END,
    CASE WHEN cause IN ('campaign', 'campaign_paused') THEN run_id END,
    count(*),
    least(%(now)s, min(CASE
        WHEN cause IN ('due', 'campaign') THEN due_at
        ELSE coalesce(delayed_since, updated_at)
    END))
FROM waiting
GROUP BY 1, 2, 3, 4, 5
