-- Move locked, settled notifications to the log, with their deliveries and events.
WITH given AS MATERIALIZED (
    SELECT * FROM unnest(%(ids)s::uuid[], %(ends)s::timestamptz[]) AS given (id, ended_at)
), old_notifications AS (
    DELETE FROM queue_notification WHERE id = ANY(%(ids)s::uuid[]) RETURNING *
), old_deliveries AS (
    DELETE FROM queue_delivery WHERE notification_id = ANY(%(ids)s::uuid[]) RETURNING *
), old_events AS (
    DELETE FROM queue_event WHERE delivery_id = ANY(ARRAY(SELECT id FROM old_deliveries))
    RETURNING *
), notification AS MATERIALIZED (
    -- Attachments stay for as long as their notification has a row in log_content.
    SELECT *, data <> '{}' OR attachment_bytes IS NOT NULL AND secrets IS NULL AS has_data
    FROM old_notifications FULL JOIN given USING (id)
), delivery AS MATERIALIZED (
    -- A FULL JOIN is never a nested loop, however few rows the planner expects.
    SELECT old.*, given.ended_at FROM old_deliveries AS old
    FULL JOIN given ON given.id = old.notification_id
), event AS MATERIALIZED (
    -- An event that has its delivery's id and says what that row says needs no row of its own.
    SELECT old.*, delivery.ended_at, coalesce(
        (old.id, old.at, old.status, old.reason, old.provider, old.message_id) = (
            delivery.id, delivery.updated_at, delivery.status, delivery.reason, delivery.provider,
            delivery.message_id
        ) AND old.kind = CASE WHEN old.result = '' THEN 'decision' ELSE 'attempt' END
        AND (old.paused_by, old.receipt_key) = ('', '') AND old.due_at IS NULL,
        false
    ) AS is_implied
    FROM old_events AS old FULL JOIN delivery ON delivery.id = old.delivery_id
), described AS MATERIALIZED (
    SELECT delivery.*, implied.id IS NOT NULL AS implies_event, result, code, detail
    FROM delivery FULL JOIN (SELECT * FROM event WHERE is_implied) AS implied USING (id)
), notifications AS (
    INSERT INTO log_notification (
        ended_at, occurred_at, created_at, cleared_at, stale_at, producer_id, recipient_id, run_id,
        tested_version_id, id, key_hash, fingerprint, digest_id, attachment_bytes, for_tester,
        secrets_erased, has_data, type, idempotency_key, locale, collapse_key, collapse_scope,
        traceparent, "to", actor_id, tenant_id
    )
    SELECT ended_at, occurred_at, created_at, cleared_at, stale_at, producer_id, recipient_id,
        run_id, tested_version_id, id, key_hash, fingerprint, digest_id, attachment_bytes,
        for_tester, secrets IS NOT NULL, has_data, type, idempotency_key, locale, collapse_key,
        collapse_scope, traceparent, "to", actor_id, tenant_id
    FROM notification ORDER BY id
), keys AS (
    INSERT INTO log_key (ended_at, key_hash, notification_id)
    SELECT ended_at, key_hash, id FROM notification WHERE run_id IS NULL
), content AS (
    INSERT INTO log_content (ended_at, id, value)
    SELECT ended_at, id, data FROM notification WHERE has_data
    UNION ALL SELECT ended_at, id, content FROM delivery WHERE content <> '{}'
    ORDER BY 2
), deliveries AS (
    INSERT INTO log_delivery (
        ended_at, due_at, updated_at, expires_at, started_at, run_id, producer_id,
        template_version_id, step_after, id, notification_id, body_hash, lease, attempts, lane,
        step, cancelled, offline, urgent, has_content, implies_event, channel, region, status,
        reason, address, provider, message_id, locale, result, code, detail
    )
    SELECT ended_at, due_at, updated_at, expires_at, started_at, run_id, nullif(producer_id, 0),
        template_version_id, step_after, id, notification_id, body_hash, lease, attempts,
        CASE WHEN lane < 0 THEN lane + 2 ELSE lane END,
        step, cancelled, offline, queue = channel || '.high', content IS NOT NULL, implies_event,
        channel, region, status, reason, address, provider, nullif(message_id, id::text), locale,
        result, code, detail
    FROM described WHERE id IS NOT NULL ORDER BY id
), events AS (
    INSERT INTO log_event (
        ended_at, at, due_at, id, delivery_id, kind, status, reason, paused_by, provider, result,
        code, detail, message_id, receipt_key
    )
    SELECT ended_at, at, due_at, id, delivery_id, kind, status, reason, paused_by, provider, result,
        code, detail, message_id, receipt_key
    FROM event WHERE id IS NOT NULL AND NOT is_implied ORDER BY id
)
-- A use of a cap counts unless the queue shows that its delivery ended unsent.
DELETE FROM delivery_capuse WHERE delivery_id = ANY(ARRAY(
    SELECT id FROM old_deliveries WHERE status IN ('skipped', 'failed') AND reason <> 'outcome_unknown'
))
