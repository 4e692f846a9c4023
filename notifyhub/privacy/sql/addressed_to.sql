-- The notifications whose `to` has this address. The table of version 0.1.0 has no index for that,
-- so there they are found by their deliveries or, if none went to it, in `privacy_legacyaddress`.
SELECT id, recipient_id FROM queue_notification
WHERE "to" IS NOT NULL AND lower("to" ->> %(field)s) = %(address)s
UNION ALL SELECT id, recipient_id FROM log_notification
WHERE "to" IS NOT NULL AND lower("to" ->> %(field)s) = %(address)s
UNION ALL SELECT id, recipient_id FROM legacy_notification
WHERE lower("to" ->> %(field)s) = %(address)s AND id = ANY(ARRAY(
    SELECT notification_id FROM history_delivery
    WHERE archived AND ended_at = 'infinity' AND is_contact AND lower(address) = %(address)s
    UNION SELECT notification_id FROM privacy_legacyaddress WHERE address_hash = %(hash)s
))
