SELECT producer_id, key_hash, id, fingerprint FROM log_product_event
WHERE key_hash = ANY(%(hashes)s::uuid[]) AND received_at >= %(since)s
