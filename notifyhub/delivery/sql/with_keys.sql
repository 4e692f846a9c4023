SELECT id FROM queue_notification
WHERE key_hash = ANY(%(hashes)s::uuid[]) AND id NOT IN (SELECT unnest(%(but)s::uuid[]))
UNION ALL SELECT notification_id FROM log_key WHERE key_hash = ANY(%(hashes)s::uuid[])
UNION ALL SELECT id FROM legacy_notification WHERE key_hash = ANY(%(hashes)s::uuid[])
