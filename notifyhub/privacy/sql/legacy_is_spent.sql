-- Whether the tables of version 0.1.0 take up disk, and hold nothing that is still to be kept.
SELECT pg_indexes_size('legacy_notification') > (
    -- An index that was never used has one page, and no vacuum shrinks one that was.
    SELECT count(*) * current_setting('block_size')::int FROM pg_index
    WHERE indrelid = 'legacy_notification'::regclass
) AND (
    -- None of their messages has changed since the migration that set them aside.
    (SELECT max(applied) FROM django_migrations WHERE (app, name) = ('delivery', '0002_queue'))
        < %(before)s
    OR (SELECT id FROM legacy_notification ORDER BY id DESC LIMIT 1) IS NULL
)
