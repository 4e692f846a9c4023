-- Add a stretch of the journal to the daily totals. One receipt may count as a status and a report.
WITH alike AS (
    SELECT (event.at AT TIME ZONE 'UTC')::date AS day, notification.type, notification.producer_id,
        delivery.run_id, delivery.channel, delivery.provider, event.status, event.reason,
        event.result, count(*)
    FROM ({events}) AS event {subjects}
    WHERE event.status = ANY(%(statuses)s) OR event.result = ANY(%(reports)s)
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
    UNION ALL
    SELECT (at AT TIME ZONE 'UTC')::date, NULL, NULL, run_id, channel, provider, status, reason,
        result, sum(count)
    FROM ({sums}) AS sums
    GROUP BY 1, 4, 5, 6, 7, 8, 9
)
INSERT INTO warehouse_dailytotal AS total (
    day, type, producer, campaign_id, channel, provider, outcome, reason, count
)
SELECT day, coalesce(alike.type, run.type), coalesce(producer.name, ''), run.campaign_id, channel,
    provider, news.outcome, news.reason, sum(count)
FROM alike
CROSS JOIN LATERAL (
    SELECT status, reason WHERE status = ANY(%(statuses)s)
    UNION ALL SELECT result, '' WHERE result = ANY(%(reports)s)
) AS news (outcome, reason)
LEFT JOIN delivery_run AS run ON run.id = alike.run_id
LEFT JOIN producers_producer AS producer ON producer.id = coalesce(alike.producer_id, run.producer_id)
WHERE coalesce(alike.type, run.type) IS NOT NULL
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
ON CONFLICT ON CONSTRAINT daily_total_once DO UPDATE SET count = total.count + excluded.count
