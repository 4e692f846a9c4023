-- What a status event says of each delivery, which is in the queue or is a compact record that was
-- just written. An erasure that is under way has emptied the user but perhaps not yet these rows,
-- so nothing personal is copied from them.
SELECT message.id, notification_id, producer_id, json_build_object(
    'delivery_id', message.id,
    'notification_id', notification_id,
    'notification_type', type,
    'user_id', recipient.external_id,
    'idempotency_key', CASE WHEN recipient.erased_id IS NULL THEN nullif(idempotency_key, '') END,
    'channel', channel,
    'address', CASE WHEN recipient.erased_id IS NULL THEN nullif(address, '') END,
    'provider', nullif(provider, ''),
    'attempts', attempts
)
FROM (
    SELECT delivery.id, notification_id, channel, address, provider, attempts,
        notification.producer_id, type, idempotency_key, recipient_id
    FROM queue_delivery AS delivery
    JOIN queue_notification AS notification ON notification.id = delivery.notification_id
    WHERE delivery.id = ANY(%(ids)s::uuid[])
    UNION ALL
    SELECT delivery.id, notification_id, channel, address, provider, attempts,
        run.producer_id, type, '', recipient_id
    FROM log_delivery AS delivery JOIN delivery_run AS run ON run.id = delivery.run_id
    WHERE delivery.id = ANY(%(ids)s::uuid[]) AND ended_at >= %(now)s
) AS message
LEFT JOIN preferences_recipient AS recipient ON recipient.id = message.recipient_id
