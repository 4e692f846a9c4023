-- The log. Columns of fixed width come first, the widest ahead, so that none is padded.
CREATE TABLE log_notification (
    ended_at timestamptz NOT NULL,
    occurred_at timestamptz NOT NULL,
    created_at timestamptz NOT NULL,
    cleared_at timestamptz,
    stale_at timestamptz,
    producer_id bigint NOT NULL,
    recipient_id bigint,
    run_id bigint,
    tested_version_id bigint,
    actor_id bigint,
    id uuid NOT NULL,
    key_hash uuid NOT NULL,
    fingerprint uuid,
    digest_id uuid,
    attachment_bytes int,
    for_tester bool NOT NULL,
    secrets_erased bool NOT NULL,
    has_data bool NOT NULL,  -- in log_content, until retention drops it
    type varchar NOT NULL,
    idempotency_key varchar NOT NULL,
    locale varchar NOT NULL,
    collapse_key varchar NOT NULL,
    collapse_scope text NOT NULL,
    traceparent varchar NOT NULL,
    tenant_id varchar,
    "to" jsonb
) PARTITION BY RANGE (ended_at);
CREATE INDEX ON log_notification (recipient_id, id);
CREATE INDEX ON log_notification (run_id, id) WHERE run_id IS NOT NULL;
CREATE INDEX ON log_notification (actor_id, id) WHERE actor_id IS NOT NULL;
CREATE INDEX ON log_notification (digest_id) WHERE digest_id IS NOT NULL;
CREATE INDEX ON log_notification (collapse_key, recipient_id, occurred_at) WHERE collapse_key <> '';
CREATE INDEX ON log_notification (recipient_id, cleared_at) WHERE cleared_at IS NOT NULL;
CREATE INDEX ON log_notification (lower("to" ->> 'email')) WHERE "to" IS NOT NULL;
CREATE INDEX ON log_notification (lower("to" ->> 'phone')) WHERE "to" IS NOT NULL;

CREATE TABLE log_delivery (
    ended_at timestamptz NOT NULL,
    due_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    expires_at timestamptz,
    started_at timestamptz,
    run_id bigint,
    recipient_id bigint,  -- set only on a compact record, which has no row in log_notification
    producer_id bigint,
    template_version_id bigint,
    step_after interval,
    id uuid NOT NULL,
    notification_id uuid NOT NULL,
    body_hash uuid,
    lease int NOT NULL,
    attempts int NOT NULL,
    lane smallint NOT NULL,
    step smallint,
    cancelled bool NOT NULL,
    offline bool,
    urgent bool NOT NULL,
    has_content bool NOT NULL,  -- in log_content, until retention drops it
    implies_event bool NOT NULL,  -- one with this row's id, time and status, and the last three columns
    channel varchar NOT NULL,
    region varchar NOT NULL,
    status varchar NOT NULL,
    reason varchar NOT NULL,
    address varchar NOT NULL,
    provider varchar NOT NULL,
    message_id varchar,  -- null if the vendor's id is this row's own
    locale varchar NOT NULL,
    result varchar,
    code varchar,
    detail text
) PARTITION BY RANGE (ended_at);
CREATE INDEX ON log_delivery (notification_id);
CREATE INDEX ON log_delivery (recipient_id) WHERE recipient_id IS NOT NULL;
CREATE INDEX ON log_delivery (message_id) WHERE message_id <> '';
CREATE INDEX ON log_delivery (lower(address)) WHERE channel NOT IN ('push', 'in_app');

CREATE TABLE log_event (
    ended_at timestamptz NOT NULL,
    at timestamptz NOT NULL,
    due_at timestamptz,
    id uuid NOT NULL,
    delivery_id uuid NOT NULL,
    kind varchar NOT NULL,
    status varchar NOT NULL,
    reason varchar NOT NULL,
    paused_by varchar NOT NULL,
    provider varchar NOT NULL,
    result varchar NOT NULL,
    code varchar NOT NULL,
    detail text NOT NULL,
    message_id varchar NOT NULL,
    receipt_key varchar NOT NULL
) PARTITION BY RANGE (ended_at);
CREATE INDEX ON log_event (delivery_id);

-- A notification's data or a delivery's content. They are kept for less time than the rest.
CREATE TABLE log_content (
    ended_at timestamptz NOT NULL,
    id uuid NOT NULL,
    value jsonb NOT NULL
) PARTITION BY RANGE (ended_at);

-- Idempotency keys. One counts only while its notification is in the log.
CREATE TABLE log_key (
    ended_at timestamptz NOT NULL,
    key_hash uuid NOT NULL,
    notification_id uuid NOT NULL
) PARTITION BY RANGE (ended_at);
CREATE INDEX ON log_key (key_hash);

CREATE FUNCTION time_of(id uuid) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN to_timestamp(('x' || encode(substr(uuid_send(id), 1, 6), 'hex'))::bit(48)::bigint / 1000.0);

-- As a subquery of the views, this would be planned over every partition even where it is not used.
CREATE FUNCTION logged_content(wanted uuid, at timestamptz) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10000 AS $$
BEGIN
    RETURN (SELECT value FROM log_content WHERE id = wanted AND ended_at = at);
END $$;

-- What a delivery shows as its content. Once retention has dropped its own or its notification's,
-- that is empty and not null, since null content would be rendered again from data that is gone.
CREATE FUNCTION logged_delivery_content(wanted uuid, of_notification uuid, at timestamptz, is_kept bool)
RETURNS jsonb LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10000 AS $$
BEGIN
    IF is_kept THEN
        RETURN coalesce(logged_content(wanted, at), '{}');
    END IF;
    RETURN (
        SELECT '{}'::jsonb FROM log_notification
        WHERE id = of_notification AND ended_at = at AND has_data
            AND logged_content(of_notification, at) IS NULL
    );
END $$;

-- The queue and the log as one, with the columns of the queue's tables. No branch has a condition
-- or a join, or PostgreSQL could not use the indexes of its table for a join with the view.
CREATE VIEW history_notification AS
SELECT id, producer_id, idempotency_key::varchar, key_hash, fingerprint, type::varchar, recipient_id,
    "to", data, secrets, secrets_check_at, locale::varchar, collapse_key::varchar, collapse_scope,
    attachment_bytes, digest_id, run_id, tested_version_id, for_tester, occurred_at, cleared_at,
    stale_at, created_at, traceparent::varchar, archive_at, actor_id, tenant_id::varchar,
    'infinity'::timestamptz AS ended_at, false AS archived
FROM queue_notification
UNION ALL
SELECT id, producer_id, idempotency_key, key_hash, fingerprint, type, recipient_id,
    "to", coalesce(CASE WHEN has_data THEN logged_content(id, ended_at) END, '{}'),
    CASE WHEN secrets_erased OR has_data AND logged_content(id, ended_at) IS NULL
        THEN '{}'::jsonb END,
    NULL::timestamptz, locale, collapse_key,
    collapse_scope, attachment_bytes, digest_id, run_id, tested_version_id, for_tester, occurred_at,
    cleared_at, stale_at, created_at, traceparent, ended_at, actor_id, tenant_id, ended_at, true
FROM log_notification
UNION ALL
SELECT id, producer_id, idempotency_key::varchar, key_hash, fingerprint, type::varchar, recipient_id,
    "to", data, secrets, secrets_check_at, locale::varchar, collapse_key::varchar, ''::text,
    attachment_bytes, digest_id, run_id, tested_version_id, false, occurred_at, cleared_at,
    stale_at, created_at, traceparent::varchar, created_at, NULL::bigint, NULL::varchar,
    'infinity'::timestamptz, true
FROM legacy_notification;

-- `vendor_id` and `is_contact` repeat what each table's partial indexes say.
CREATE VIEW history_delivery AS
SELECT id, notification_id, channel::varchar, address::varchar, queue::varchar, lane, producer_id,
    blocked_by::varchar, run_id, region::varchar, status::varchar, reason::varchar,
    paused_by::varchar, delayed_since, due_at, expires_at, check_at, cancelled, updated_at, step,
    step_after, offline, lease, lost_leases, attempts, started_at, provider::varchar,
    message_id::varchar, template_version_id, locale::varchar, content, body_hash,
    'infinity'::timestamptz AS ended_at, false AS archived, NULL::bigint AS recipient_id,
    message_id::varchar AS vendor_id, channel NOT IN ('push', 'in_app') AS is_contact
FROM queue_delivery
UNION ALL
SELECT id, notification_id, channel, address,
    (channel || CASE WHEN urgent THEN '.high' ELSE '.bulk' END)::varchar, lane,
    coalesce(producer_id, 0), ''::varchar, run_id, region, status, reason,
    ''::varchar, NULL::timestamptz, due_at, expires_at, NULL::timestamptz, cancelled, updated_at,
    step, step_after, offline, lease, 0::smallint, attempts, started_at, provider,
    coalesce(message_id, id::varchar), template_version_id, locale,
    CASE WHEN has_content OR run_id IS NULL AND template_version_id IS NOT NULL
        THEN logged_delivery_content(id, notification_id, ended_at, has_content) END,
    body_hash,
    ended_at, true, recipient_id, message_id, channel NOT IN ('push', 'in_app')
FROM log_delivery
UNION ALL
SELECT id, notification_id, channel::varchar, address::varchar, queue::varchar, lane, 0::bigint,
    ''::varchar, run_id, region::varchar, status::varchar, reason::varchar,
    ''::varchar, NULL::timestamptz, due_at, expires_at, check_at, cancelled, updated_at, step,
    step_after, offline, lease, lost_leases, attempts, started_at, provider::varchar,
    message_id::varchar, template_version_id, locale::varchar, content, body_hash,
    'infinity'::timestamptz, true, NULL::bigint, message_id::varchar, channel IN ('email', 'sms')
FROM legacy_delivery;

CREATE VIEW log_implied_event AS
SELECT id, id AS delivery_id, updated_at AS at,
    (CASE WHEN result <> '' THEN 'attempt' ELSE 'decision' END)::varchar AS kind, status, reason,
    ''::varchar AS paused_by, NULL::timestamptz AS due_at, provider, coalesce(result, '') AS result,
    coalesce(code, '') AS code, coalesce(detail, '') AS detail,
    coalesce(message_id, id::varchar) AS message_id, ''::varchar AS receipt_key,
    ended_at, true AS archived, implies_event AS is_event
FROM log_delivery;

CREATE VIEW history_event AS
SELECT * FROM (
    SELECT id, delivery_id, at, kind::varchar, status::varchar, reason::varchar, paused_by::varchar,
        due_at, provider::varchar, result::varchar, code::varchar, detail, message_id::varchar,
        receipt_key::varchar, 'infinity'::timestamptz AS ended_at, false AS archived, true AS is_event
    FROM queue_event
    UNION ALL
    SELECT id, delivery_id, at, kind, status, reason, paused_by, due_at, provider, result, code,
        detail, message_id, receipt_key, ended_at, true, true
    FROM log_event
    UNION ALL
    SELECT * FROM log_implied_event
    UNION ALL
    SELECT id, delivery_id, at, kind::varchar, status::varchar, reason::varchar, ''::varchar,
        due_at, provider::varchar, result::varchar, code::varchar, detail, message_id::varchar,
        receipt_key::varchar, 'infinity'::timestamptz, true, true
    FROM legacy_event
) AS events
WHERE is_event;
