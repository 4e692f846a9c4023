DELETE FROM queue_stall WHERE run_id = %(run)s AND queue = %(queue)s AND blocked_by = %(by)s
