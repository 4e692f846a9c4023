-- Deliveries that wait, by cause. Each stretch of an index is read up to `most` rows. Those that
-- are due soon have stretches of their own, as each campaign has, so that no crowd hides them.
WITH stretch AS (
    SELECT concat_ws(
        ' ', queues.name, stream.lane, stream.producer_id, stream.blocked_by, spans.name
    ) AS name, found.*
    FROM unnest(%(queues)s::text[]) AS queues (name), delivery_streams(queues.name) AS stream, (
        VALUES ('soon', '-infinity'::timestamptz, %(soon)s), ('later', %(soon)s, 'infinity')
    ) AS spans (name, first, last), LATERAL (
        SELECT {columns} FROM queue_delivery
        WHERE queue = queues.name AND lane = stream.lane AND producer_id = stream.producer_id
            AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
            AND due_at >= spans.first AND due_at < spans.last
        ORDER BY due_at LIMIT %(most)s
    ) AS found
    UNION ALL
    -- One row of a paused campaign tells since when. Its tallies tell how many.
    SELECT concat_ws(' ', stream.queue, 'run', runs.id, 'rows', stream.region, stream.blocked_by),
        found.*
    FROM unnest(%(runs)s::bigint[]) AS runs (id), paced_streams(runs.id) AS stream, LATERAL (
        SELECT {columns} FROM queue_delivery
        WHERE run_id = runs.id AND lane = 3 AND queue = stream.queue
            AND region = stream.region AND blocked_by = stream.blocked_by
            AND status IN ('scheduled', 'queued', 'sending', 'unknown')
        ORDER BY due_at
        LIMIT CASE WHEN runs.id = ANY(%(paused_runs)s::bigint[]) THEN 1 ELSE %(most)s END
    ) AS found
    UNION ALL (
        SELECT 'leases', {columns} FROM queue_delivery WHERE status = 'sending'
        ORDER BY check_at LIMIT %(most)s
    )
    UNION ALL (
        SELECT 'receipts', {columns} FROM queue_delivery
        WHERE status IN ('unknown', 'sent') AND check_at IS NOT NULL
        ORDER BY check_at LIMIT %(most)s
    )
), waiting AS (
    -- A held delivery is claimed every few seconds to meet the rules again, and counts as held.
    SELECT *, CASE
        WHEN status = 'unknown' THEN 'unknown'
        WHEN status = 'sent' THEN 'receipt'
        WHEN status = 'sending' AND started_at IS NOT NULL THEN 'sending'
        WHEN run_id = ANY(%(paused_runs)s::bigint[]) THEN 'campaign_paused'
        WHEN paused_by = ANY(%(pauses)s::text[]) THEN 'paused'
        WHEN paused_by = 'sequence' THEN 'sequence_paused'
        WHEN reason = 'provider_down' AND blocked_by = ANY(%(down)s)
            OR reason = 'retry' AND due_at > %(just_now)s
            OR reason = 'rate_limit'
            OR reason <> 'paused' AND status = 'scheduled' AND due_at > %(now)s THEN reason
        WHEN paused_by IN ('user', '') AND status = 'scheduled' AND due_at > %(now)s
            THEN 'user_paused'
        WHEN lane = 3 THEN 'campaign'
        ELSE 'due'
    END AS cause
    FROM stretch
)
SELECT name, queue, cause, CASE WHEN cause = 'paused' THEN paused_by END, run_id, count(*),
    least(%(now)s, min(CASE
        WHEN cause IN ('unknown', 'receipt', 'sending') THEN started_at
        WHEN cause IN ('due', 'campaign') THEN due_at
        ELSE coalesce(delayed_since, updated_at)
    END))
FROM waiting
GROUP BY 1, 2, 3, 4, 5
