-- When the archiver should have looked at the notification that it has left the longest.
SELECT archive_at FROM queue_notification WHERE archive_at <= %(before)s
ORDER BY archive_at LIMIT 1
