-- Add the tallies to their totals, and name the runs that had any.
WITH folded AS (
    DELETE FROM delivery_tally RETURNING run_id, channel, name, amount
)
INSERT INTO delivery_total AS total (run_id, channel, name, amount)
SELECT run_id, channel, name, sum(amount) FROM folded
WHERE run_id IN (SELECT id FROM delivery_run)
GROUP BY run_id, channel, name
ON CONFLICT (run_id, channel, name) DO UPDATE SET amount = total.amount + excluded.amount
RETURNING run_id
