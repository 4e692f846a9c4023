INSERT INTO log_delivery (
    ended_at, due_at, updated_at, expires_at, started_at, run_id, recipient_id, template_version_id,
    id, notification_id, lease, attempts, lane, cancelled, urgent, has_content, implies_event,
    channel, region, status, reason, address, provider, message_id, locale, result, code, detail
)
SELECT %(ended_at)s, %(due_at)s, %(now)s, %(expires_at)s, %(started_at)s::timestamptz, %(run)s,
    recipient_id, version_id, id::uuid, (left(id, -3) || '000')::uuid,
    1, (%(started_at)s::timestamptz IS NOT NULL)::int, 1, false, false, false, true,
    %(channel)s, %(region)s, status, coalesce(reason, ''), address, coalesce(provider, ''),
    nullif(coalesce(message_id, ''), id), coalesce(locale, ''), result, code, detail
FROM json_to_recordset(%(rows)s) AS outcome (
    id text, recipient_id bigint, address text, status text, reason text, result text,
    provider text, version_id bigint, locale text, message_id text, code text, detail text
)
