-- Move unfinished notifications to the queue, whole. Every row is reached through an index, so the
-- time does not grow with the log.
SET LOCAL enable_seqscan = off;
SET LOCAL jit = off;
DO $$
DECLARE
    ids uuid[];
BEGIN
    FOR ids IN
        -- Each condition is that of a partial index. `sending` and `unknown` always have a check.
        WITH unfinished AS MATERIALIZED (
            SELECT notification_id AS id FROM legacy_delivery WHERE status IN ('scheduled', 'queued')
            UNION SELECT notification_id FROM legacy_delivery WHERE check_at IS NOT NULL
            UNION SELECT notification_id FROM legacy_delivery WHERE status = 'dead'
            UNION SELECT id FROM legacy_notification WHERE secrets_check_at IS NOT NULL
        ), digest AS (
            SELECT DISTINCT (SELECT digest_id FROM legacy_notification WHERE id = unfinished.id) AS id
            FROM unfinished
        ), moving AS (
            -- A digest's events stay together until it has gone.
            SELECT id FROM unfinished
            UNION SELECT event.id FROM digest, LATERAL (
                SELECT id FROM legacy_notification WHERE digest_id = digest.id OFFSET 0
            ) AS event
        )
        SELECT array_agg(id) FROM (
            SELECT id, row_number() OVER (ORDER BY id) / 5000 AS batch FROM moving
        ) AS numbered
        GROUP BY batch ORDER BY batch
    LOOP
        WITH moved AS (DELETE FROM legacy_notification WHERE id = ANY(ids) RETURNING *)
        INSERT INTO queue_notification (
            id, producer_id, idempotency_key, key_hash, fingerprint, type, recipient_id, "to", data,
            secrets, secrets_check_at, locale, collapse_key, attachment_bytes, digest_id, run_id,
            tested_version_id, occurred_at, cleared_at, stale_at, created_at, traceparent, archive_at
        )
        SELECT id, producer_id, idempotency_key, key_hash, fingerprint, type, recipient_id, "to", data,
            secrets, secrets_check_at, locale, collapse_key, attachment_bytes, digest_id, run_id,
            tested_version_id, occurred_at, cleared_at, stale_at, created_at, traceparent, now()
        FROM moved;

        WITH moved AS (
            DELETE FROM legacy_delivery WHERE notification_id = ANY(ids) RETURNING *
        ), moved_events AS (
            DELETE FROM legacy_event WHERE delivery_id = ANY(ARRAY(SELECT id FROM moved)) RETURNING *
        ), deliveries AS (
            INSERT INTO queue_delivery (
                id, notification_id, channel, address, queue, lane, run_id, region, status, reason,
                due_at, expires_at, check_at, cancelled, updated_at, step, step_after, offline, lease,
                lost_leases, attempts, started_at, provider, message_id, template_version_id, locale,
                content, body_hash, producer_id
            )
            SELECT id, notification_id, channel, address, queue, lane, run_id, region, status, reason,
                due_at, expires_at, check_at, cancelled, updated_at, step, step_after, offline, lease,
                lost_leases, attempts, started_at, provider, message_id, template_version_id, locale,
                content, body_hash, coalesce((
                    SELECT producer_id FROM queue_notification
                    WHERE id = moved.notification_id AND moved.run_id IS NULL
                ), 0)
            FROM moved
        )
        INSERT INTO queue_event (
            id, delivery_id, at, kind, status, reason, due_at, provider, result, code, detail,
            message_id, receipt_key
        )
        SELECT id, delivery_id, at, kind, status, reason, due_at, provider, result, code, detail,
            message_id, receipt_key
        FROM moved_events;
    END LOOP;
END $$;
SET LOCAL enable_seqscan = DEFAULT;

-- The autoscaling queries of version 0.1.0 read these columns. The subquery makes it read-only.
CREATE VIEW delivery_delivery AS
SELECT * FROM (SELECT queue, lane, status, due_at, run_id FROM queue_delivery) AS waiting;

-- The autoscaler's role was granted them on the old table, and grants follow a renamed table.
DO $$
DECLARE
    name text;
    reader regrole;
BEGIN
    FOR name, reader IN
        SELECT attname, grantee FROM pg_attribute, aclexplode(attacl)
        WHERE attrelid = 'legacy_delivery'::regclass AND privilege_type = 'SELECT' AND grantee <> 0
            AND attname IN ('queue', 'lane', 'status', 'due_at', 'run_id')
    LOOP
        EXECUTE format('GRANT SELECT (%I) ON delivery_delivery TO %s', name, reader);
    END LOOP;
END $$;
