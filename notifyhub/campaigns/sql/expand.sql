-- Write a run's notifications and deliveries for a chunk of recipients, in the pacer's lane.
-- Ids are a UUIDv7's first 24 digits and a serial number. The key is the run and the recipient,
-- not a hash of them: it is as unique, and its index is filled in order.
WITH person AS MATERIALIZED (
    -- The lock waits for an erasure in progress.
    SELECT recipient.id, email, phone, to_timestamp(chunk.due) AS due_at,
        (%(notification_prefix)s || lpad(to_hex(chunk.number), 8, '0'))::uuid AS notification_id,
        CASE WHEN attributes ->> %(region_attribute)s = ANY(%(regions)s::text[])
            THEN attributes ->> %(region_attribute)s ELSE '' END AS region
    FROM unnest(%(recipients)s::bigint[], %(dues)s::float8[])
        WITH ORDINALITY AS chunk (id, due, number)
    JOIN preferences_recipient AS recipient USING (id)
    WHERE recipient.id BETWEEN %(first)s AND %(last)s AND external_id IS NOT NULL
    ORDER BY recipient.id
    FOR KEY SHARE OF recipient
), notified AS (
    INSERT INTO delivery_notification (
        id, producer_id, run_id, recipient_id, key_hash, type,
        idempotency_key, data, locale, collapse_key, collapse_scope, occurred_at, created_at, stale_at
    )
    SELECT notification_id, %(producer)s, %(run)s, id,
        encode(int8send(%(run)s) || int8send(id), 'hex')::uuid, %(type)s,
        '', '{}', '', %(collapse_key)s, %(collapse_scope)s, due_at, %(now)s,
        CASE WHEN %(goes_stale)s
            THEN least(due_at + %(lifetime)s::interval, %(deadline)s::timestamptz) END
    FROM person
), device AS (
    SELECT recipient_id AS id, token FROM preferences_device
    WHERE recipient_id BETWEEN %(first)s AND %(last)s AND active AND (
        cardinality(%(apps)s::text[]) = 0
        OR coalesce(nullif(app, ''), %(default_apps)s::jsonb ->> platform) = ANY(%(apps)s::text[])
    )
), target AS (
    -- One branch for each kind of address. The planner drops a branch that has no channels.
    SELECT notification_id, due_at, region, unnest(%(device_channels)s::text[]) AS channel,
        coalesce(token, '') AS address
    FROM person LEFT JOIN device USING (id) WHERE cardinality(%(device_channels)s::text[]) > 0
    UNION ALL SELECT notification_id, due_at, region, unnest(%(email_channels)s::text[]), email
    FROM person WHERE cardinality(%(email_channels)s::text[]) > 0
    UNION ALL SELECT notification_id, due_at, region, unnest(%(phone_channels)s::text[]), phone
    FROM person WHERE cardinality(%(phone_channels)s::text[]) > 0
    UNION ALL SELECT notification_id, due_at, region, unnest(%(inbox_channels)s::text[]), 'inbox'
    FROM person WHERE cardinality(%(inbox_channels)s::text[]) > 0
), planned AS MATERIALIZED (
    SELECT *,
        (%(delivery_prefix)s || lpad(to_hex(row_number() OVER ()), 8, '0'))::uuid AS id,
        CASE WHEN address = '' THEN 'skipped' WHEN due_at > %(now)s THEN 'scheduled'
            ELSE 'queued' END AS status,
        CASE WHEN address = '' THEN 'no_address' WHEN due_at > %(now)s THEN 'send_at'
            ELSE '' END AS reason
    FROM target
), stored AS (
    INSERT INTO delivery_delivery (
        id, notification_id, run_id, channel, address, queue, lane, region, status, reason, due_at,
        expires_at, updated_at,
        cancelled, lease, lost_leases, attempts, provider, message_id, locale
    )
    SELECT id, notification_id, %(run)s, channel, address, channel || '.bulk', 3, region,
        status, reason, due_at,
        least(due_at + %(lifetime)s::interval, %(deadline)s::timestamptz), %(now)s,
        false, 0, 0, 0, '', '', ''
    FROM planned
), explained AS (
    INSERT INTO delivery_event (
        id, delivery_id, at, kind, status, reason, due_at,
        provider, result, code, detail, message_id, receipt_key
    )
    SELECT id, id, %(now)s, 'decision', status, reason,
        CASE WHEN status = 'scheduled' THEN due_at END, '', '', '', '', '', ''
    FROM planned WHERE reason <> ''
), tallied AS (
    INSERT INTO delivery_tally (run_id, channel, name, amount)
    SELECT %(run)s, channel, status, count(*) FROM planned GROUP BY channel, status
)
SELECT id, status, reason FROM planned WHERE status = 'skipped'
