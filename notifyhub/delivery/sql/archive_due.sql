SELECT id FROM queue_notification WHERE archive_at <= %(now)s
ORDER BY archive_at LIMIT %(limit)s
FOR UPDATE SKIP LOCKED
