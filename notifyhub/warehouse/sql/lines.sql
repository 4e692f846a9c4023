-- A range of the journal as JSON lines, without addresses, data, content or vendors' text.
SELECT row_to_json(line)::text FROM (
    SELECT event.id, event.at, event.kind,
        nullif(event.status, '') AS status, nullif(event.reason, '') AS reason, event.due_at,
        nullif(event.provider, '') AS provider, nullif(event.result, '') AS result,
        nullif(event.code, '') AS code, nullif(event.message_id, '') AS message_id,
        event.delivery_id, delivery.channel, split_part(delivery.queue, '.', 2) AS priority,
        delivery.notification_id, notification.type, producer.name AS producer,
        nullif(notification.idempotency_key, '') AS idempotency_key,
        recipient.external_id AS user_id, run.campaign_id,
        notification.occurred_at, notification.created_at
    FROM queue_event AS event
    JOIN queue_delivery AS delivery ON delivery.id = event.delivery_id
    JOIN queue_notification AS notification ON notification.id = delivery.notification_id
    LEFT JOIN producers_producer AS producer ON producer.id = notification.producer_id
    LEFT JOIN preferences_recipient AS recipient ON recipient.id = notification.recipient_id
    LEFT JOIN delivery_run AS run ON run.id = notification.run_id
    WHERE event.id = ANY(ARRAY(
        SELECT unnest(event_ids) FROM warehouse_entry
        WHERE position > %(after)s AND position <= %(through)s
    ))
) AS line
ORDER BY line.at, line.id
