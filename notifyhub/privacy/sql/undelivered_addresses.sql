-- In this range of version 0.1.0's notifications, the addresses in `to` that no delivery has.
SELECT notification.id, given.address
FROM legacy_notification AS notification,
    LATERAL jsonb_each_text("to") AS given (field, address)
WHERE notification.id BETWEEN %(first)s AND %(last)s AND "to" IS NOT NULL AND given.address <> ''
    AND lower(given.address) <> ALL(ARRAY(
        SELECT lower(address) FROM legacy_delivery WHERE notification_id = notification.id
    ))
