-- Whether the tables of version 0.1.0 take up disk, and hold nothing that is still to be kept.
-- None of their messages has changed since the migration that set them aside.
SELECT pg_relation_size('legacy_notification') + pg_relation_size('legacy_delivery')
    + pg_relation_size('legacy_event') + pg_indexes_size('legacy_notification')
    > (SELECT count(*) * current_setting('block_size')::int FROM pg_index
        WHERE indrelid = 'legacy_notification'::regclass)
    AND (
        (SELECT max(applied) FROM django_migrations WHERE (app, name) = ('delivery', '0002_queue'))
            < %(before)s
        OR (SELECT id FROM legacy_notification ORDER BY id DESC LIMIT 1) IS NULL
    )
