-- Version 0.1.0's tables become the oldest part of the log, as they are. Under other names, they
-- also make every statement of a process of that version fail.
LOCK delivery_notification, delivery_delivery, delivery_event;
ALTER TABLE delivery_notification RENAME TO legacy_notification;
ALTER TABLE delivery_delivery RENAME TO legacy_delivery;
ALTER TABLE delivery_event RENAME TO legacy_event;
DO $$
DECLARE
    name text;
BEGIN
    FOR name IN
        SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid
        WHERE indrelid = ANY('{legacy_notification, legacy_delivery, legacy_event}'::regclass[])
    LOOP
        EXECUTE format('ALTER INDEX %I RENAME TO %I', name, 'legacy_' || name);
    END LOOP;
END $$;

CREATE FUNCTION chunk_span(recipients bigint[]) RETURNS int8range
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN int8range(recipients[1], recipients[cardinality(recipients)], '[]');
