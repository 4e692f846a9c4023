-- Deliveries with the same outcome come as one group, with a list for each value of their own. The
-- last three digits of an id are the channel and the device.
INSERT INTO log_delivery (
    ended_at, due_at, updated_at, expires_at, started_at, run_id, producer_id, recipient_id,
    template_version_id, id, notification_id,
    lease, attempts, lane, cancelled, urgent, has_content, implies_event,
    channel, region, status, reason, address, provider, message_id, locale, result, code, detail
)
SELECT %(ended_at)s, %(due_at)s, %(now)s, %(expires_at)s, %(started_at)s::timestamptz, %(run)s,
    nullif(%(producer)s::bigint, 0), recipient_id::bigint, version_id, id::uuid,
    (left(id, 33) || '000')::uuid,
    1, (%(started_at)s::timestamptz IS NOT NULL)::int, 1, false, %(urgent)s::bool, false, true,
    %(channel)s, %(region)s, status, reason, address, provider, nullif(message_id, id), locale,
    nullif(result, ''), nullif(code, ''), nullif(detail, '')
FROM json_to_recordset(%(rows)s) AS outcome (
    status text, reason text, result text, provider text, version_id bigint, locale text,
    code text, detail text, ids json, recipients json, addresses json, message_ids json
), ROWS FROM (
    json_array_elements_text(ids), json_array_elements_text(recipients),
    json_array_elements_text(addresses), json_array_elements_text(message_ids)
) AS own (id, recipient_id, address, message_id)
