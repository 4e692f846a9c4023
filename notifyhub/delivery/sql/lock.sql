SELECT id::text, lease, status, message_id FROM queue_delivery
WHERE id = ANY(%(ids)s::uuid[])
ORDER BY id
FOR UPDATE
