-- What a status event says of each delivery. An erasure that is under way has emptied the user
-- but perhaps not yet these rows, so nothing personal is copied from them.
SELECT delivery.id, notification.id, notification.producer_id, json_build_object(
    'delivery_id', delivery.id,
    'notification_id', notification.id,
    'notification_type', notification.type,
    'user_id', recipient.external_id,
    'idempotency_key',
        CASE WHEN recipient.erased_id IS NULL THEN nullif(notification.idempotency_key, '') END,
    'channel', delivery.channel,
    'address', CASE WHEN recipient.erased_id IS NULL THEN nullif(delivery.address, '') END,
    'provider', nullif(delivery.provider, ''),
    'attempts', delivery.attempts
)
FROM delivery_delivery AS delivery
JOIN delivery_notification AS notification ON notification.id = delivery.notification_id
LEFT JOIN preferences_recipient AS recipient ON recipient.id = notification.recipient_id
WHERE delivery.id = ANY(%(ids)s::uuid[])
