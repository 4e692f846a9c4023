-- Which of the tick's chores may have work. A needless yes costs only a look.
SELECT
    -- A run is open, a count has changed, or a campaign is due to start.
    EXISTS (SELECT FROM delivery_run WHERE finished_at IS NULL)
        OR EXISTS (SELECT FROM delivery_tally)
        OR EXISTS (
            SELECT FROM campaigns_campaign
            WHERE status IN ('scheduled', 'running') AND next_run_at <= %(now)s
        ) AS campaigns,
    (SELECT min(check_at) FROM delivery_delivery) <= %(now)s AS checks,
    EXISTS (SELECT FROM delivery_replay) AS replays,
    (
        SELECT min(due_at) FROM delivery_delivery WHERE status = 'scheduled' AND reason = 'fallback'
    ) <= %(soon)s AS fallbacks,
    EXISTS (SELECT FROM callbacks_subscription) AS webhooks,
    EXISTS (SELECT FROM providers_providerstate WHERE opened_at IS NOT NULL) AS outages,
    (SELECT min(secrets_check_at) FROM delivery_notification) <= %(now)s AS secrets
