-- Which of these notifications have rows in the log, or came back too late to be held.
SELECT notification_id FROM history_delivery
WHERE notification_id = ANY(%(ids)s::uuid[]) AND archived AND ended_at >= %(since)s
UNION SELECT id FROM history_notification
WHERE id = ANY(%(ids)s::uuid[]) AND id <> ALL(%(held)s::uuid[]) AND ended_at >= %(since)s
