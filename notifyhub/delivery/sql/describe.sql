-- What a status event says of each delivery, in the queue or in the log. An erasure that is under
-- way has emptied the user but perhaps not yet these rows, so nothing personal is copied from them.
SELECT message.id, notification_id, producer_id, tenant_id, json_build_object(
    'delivery_id', message.id,
    'notification_id', notification_id,
    'notification_type', type,
    'broadcast_id', (SELECT broadcast_id FROM delivery_run WHERE id = message.run_id),
    'user_id', recipient.external_id,
    'idempotency_key', CASE WHEN recipient.erased_id IS NULL THEN nullif(idempotency_key, '') END,
    'channel', channel,
    'address', CASE WHEN recipient.erased_id IS NULL THEN nullif(address, '') END,
    'provider', nullif(provider, ''),
    'attempts', attempts
)
FROM (
    SELECT delivery.id, notification_id, delivery.run_id, channel, address, provider, attempts,
        notification.producer_id, type, idempotency_key, recipient_id, notification.tenant_id
    FROM queue_delivery AS delivery
    JOIN queue_notification AS notification ON notification.id = delivery.notification_id
    WHERE delivery.id = ANY(%(ids)s::uuid[])
    UNION ALL
    SELECT delivery.id, notification_id, delivery.run_id, channel, address, provider, attempts,
        coalesce(own.producer_id, run.producer_id), coalesce(own.type, run.type), idempotency_key,
        coalesce(own.recipient_id, delivery.recipient_id), coalesce(own.tenant_id, run.tenant_id)
    FROM log_delivery AS delivery
    LEFT JOIN delivery_run AS run ON run.id = delivery.run_id
    LEFT JOIN LATERAL (
        SELECT * FROM log_notification
        WHERE id = notification_id AND ended_at >= %(since)s AND delivery.recipient_id IS NULL
        LIMIT 1
    ) AS own ON true
    WHERE delivery.id = ANY(%(ids)s::uuid[]) AND delivery.ended_at >= %(since)s
) AS message
LEFT JOIN preferences_recipient AS recipient ON recipient.id = message.recipient_id
