INSERT INTO queue_stall AS stall (run_id, queue, blocked_by, reason, streak, since, until)
SELECT *, %(now)s, CASE WHEN blocked_by <> '' OR streak >= %(least)s THEN %(until)s END
FROM jsonb_to_recordset(%(rows)s) AS given (
    run_id bigint, queue text, blocked_by text, reason text, streak bigint
)
ORDER BY run_id, queue, blocked_by
ON CONFLICT (run_id, queue, blocked_by) DO UPDATE
SET reason = excluded.reason, streak = stall.streak + excluded.streak, until = CASE
    WHEN stall.blocked_by <> '' OR stall.streak + excluded.streak >= %(least)s THEN %(until)s
END
