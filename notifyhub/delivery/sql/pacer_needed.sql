-- Whether a run is open, a count has changed, or a campaign is due to start.
SELECT EXISTS (SELECT FROM delivery_run WHERE finished_at IS NULL)
    OR EXISTS (SELECT FROM delivery_tally)
    OR EXISTS (
        SELECT FROM campaigns_campaign
        WHERE status IN ('scheduled', 'running') AND next_run_at <= %(now)s
    )
