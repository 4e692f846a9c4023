-- Those of these notifications whose content has been dropped from the log. A broadcast's is on its run.
SELECT unnest(%(ids)s::uuid[])
EXCEPT SELECT id FROM queue_notification WHERE id = ANY(%(ids)s::uuid[])
EXCEPT SELECT id FROM legacy_notification WHERE id = ANY(%(ids)s::uuid[])
EXCEPT SELECT id FROM log_content WHERE id = ANY(%(ids)s::uuid[])
EXCEPT SELECT first_id FROM delivery_run WHERE first_id = ANY(%(ids)s::uuid[]) AND NOT emptied
