SELECT id FROM log_delivery
WHERE id = ANY(%(ids)s::uuid[]) AND ended_at >= %(since)s
    AND status IN ('sent', 'delivered') AND step IS NULL
ORDER BY id
FOR UPDATE
