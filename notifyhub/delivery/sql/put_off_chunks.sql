UPDATE queue_chunk SET due_at = %(until)s WHERE id = ANY(ARRAY(
    SELECT id FROM queue_chunk
    WHERE run_id = %(run)s AND state = 'released' AND queue = %(queue)s AND region = ''
        AND blocked_by = %(by)s AND due_at <= %(now)s
    FOR UPDATE SKIP LOCKED
))
