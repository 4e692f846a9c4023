-- Move unfinished notifications to the queue, whole. Partial indexes find them, so the time does
-- not grow with the log.
SET LOCAL enable_seqscan = off;
CREATE TEMPORARY TABLE unfinished ON COMMIT DROP AS
SELECT notification_id AS id FROM legacy_delivery WHERE status IN ('scheduled', 'queued')
UNION SELECT notification_id FROM legacy_delivery WHERE check_at IS NOT NULL
UNION SELECT notification_id FROM legacy_delivery WHERE status = 'dead'
UNION SELECT id FROM legacy_notification WHERE secrets_check_at IS NOT NULL;
ANALYZE unfinished;

-- A digest's events stay together until it has gone.
INSERT INTO unfinished
SELECT event.id FROM (
    SELECT DISTINCT (SELECT digest_id FROM legacy_notification WHERE id = unfinished.id) AS id
    FROM unfinished
) AS digest, LATERAL (
    SELECT id FROM legacy_notification WHERE digest_id = digest.id OFFSET 0
) AS event
EXCEPT SELECT id FROM unfinished;

SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
WITH moved AS (
    DELETE FROM legacy_notification WHERE id = ANY(ARRAY(SELECT id FROM unfinished)) RETURNING *
)
INSERT INTO queue_notification (
    id, producer_id, idempotency_key, key_hash, fingerprint, type, recipient_id, "to", data, secrets,
    secrets_check_at, locale, collapse_key, attachment_bytes, digest_id, run_id, tested_version_id,
    occurred_at, cleared_at, stale_at, created_at, traceparent, archive_at
)
SELECT id, producer_id, idempotency_key, key_hash, fingerprint, type, recipient_id, "to", data,
    secrets, secrets_check_at, locale, collapse_key, attachment_bytes, digest_id, run_id,
    tested_version_id, occurred_at, cleared_at, stale_at, created_at, traceparent, now()
FROM moved;

WITH moved AS (
    DELETE FROM legacy_delivery WHERE notification_id = ANY(ARRAY(SELECT id FROM unfinished))
    RETURNING *
)
INSERT INTO queue_delivery (
    id, notification_id, channel, address, queue, lane, run_id, region, status, reason, due_at,
    expires_at, check_at, cancelled, updated_at, step, step_after, offline, lease, lost_leases,
    attempts, started_at, provider, message_id, template_version_id, locale, content, body_hash,
    producer_id
)
SELECT id, notification_id, channel, address, queue, lane, run_id, region, status, reason, due_at,
    expires_at, check_at, cancelled, updated_at, step, step_after, offline, lease, lost_leases,
    attempts, started_at, provider, message_id, template_version_id, locale, content, body_hash,
    CASE WHEN run_id IS NOT NULL THEN 0
        ELSE coalesce((SELECT producer_id FROM queue_notification WHERE id = notification_id), 0) END
FROM moved;

WITH moved AS (
    DELETE FROM legacy_event WHERE delivery_id = ANY(ARRAY(SELECT id FROM queue_delivery))
    RETURNING *
)
INSERT INTO queue_event (
    id, delivery_id, at, kind, status, reason, due_at, provider, result, code, detail, message_id,
    receipt_key
)
SELECT id, delivery_id, at, kind, status, reason, due_at, provider, result, code, detail, message_id,
    receipt_key
FROM moved;

-- A use of a cap counts unless the queue shows that its delivery ended unsent.
DELETE FROM delivery_capuse AS use WHERE (
    SELECT status IN ('skipped', 'failed') FROM legacy_delivery WHERE id = use.delivery_id
);

-- The autoscaling queries of version 0.1.0 read these columns.
CREATE VIEW delivery_delivery AS SELECT queue, lane, status, due_at FROM queue_delivery;
