-- When each queue has fallback steps due, rounded up to a slice so that they share a task.
SELECT DISTINCT queue, date_bin(%(slice)s, due_at, 'epoch') + %(slice)s
FROM queue_delivery
WHERE status = 'scheduled' AND reason = 'fallback' AND due_at > %(now)s AND due_at <= %(until)s
