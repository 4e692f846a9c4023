-- Add a range of the journal to the daily totals. One receipt may count as a status and a report.
INSERT INTO warehouse_dailytotal AS total (
    day, type, producer, campaign_id, channel, provider, outcome, reason, count
)
SELECT (event.at AT TIME ZONE 'UTC')::date, notification.type, coalesce(producer.name, ''),
    run.campaign_id, delivery.channel, delivery.provider, news.outcome, news.reason, count(*)
FROM queue_event AS event
CROSS JOIN LATERAL (
    SELECT event.status, event.reason
    WHERE event.status IN ('sent', 'delivered', 'skipped', 'failed', 'dead')
    UNION ALL SELECT event.result, ''
    WHERE event.result IN ('opened', 'clicked', 'complained', 'unsubscribed')
) AS news (outcome, reason)
JOIN queue_delivery AS delivery ON delivery.id = event.delivery_id
JOIN queue_notification AS notification ON notification.id = delivery.notification_id
LEFT JOIN producers_producer AS producer ON producer.id = notification.producer_id
LEFT JOIN delivery_run AS run ON run.id = notification.run_id
WHERE event.id = ANY(ARRAY(
    SELECT unnest(event_ids) FROM warehouse_entry
    WHERE position > %(after)s AND position <= %(through)s
))
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
ON CONFLICT ON CONSTRAINT daily_total_once DO UPDATE SET count = total.count + excluded.count
