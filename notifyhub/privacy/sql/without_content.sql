-- Those of these notifications whose content has been dropped from the log.
SELECT unnest(%(ids)s::uuid[])
EXCEPT SELECT id FROM queue_notification WHERE id = ANY(%(ids)s::uuid[])
EXCEPT SELECT id FROM legacy_notification WHERE id = ANY(%(ids)s::uuid[])
EXCEPT SELECT id FROM log_content WHERE id = ANY(%(ids)s::uuid[])
