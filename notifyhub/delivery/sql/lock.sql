SELECT id::text, lease, status, message_id FROM delivery_delivery
WHERE id = ANY(%(ids)s::uuid[])
ORDER BY id
FOR UPDATE
