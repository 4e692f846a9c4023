SELECT id FROM log_notification
WHERE ended_at >= %(start)s AND ended_at < %(end)s AND cleared_at >= %(cooled_since)s
LIMIT 1
