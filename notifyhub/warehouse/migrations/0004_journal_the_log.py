from django.db import migrations, models

# Triggers, so that no way of adding events can leave the journal out. They run once a statement.
# Events are grouped by their delivery's day, so that a reader probes few partitions for each entry.
KEEP_JOURNAL = """
    DROP FUNCTION warehouse_note_events CASCADE;

    CREATE FUNCTION warehouse_note_events() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO warehouse_entry (event_ids, size, at, since)
        SELECT array_agg(id), count(*), now(), day FROM (
            SELECT id, (row_number() OVER () - 1) / 1000 AS part,
                date_bin('1 day', time_of(delivery_id), 'epoch') AS day
            FROM added
        ) AS numbered
        GROUP BY part, day;
        RETURN NULL;
    END $$;
    CREATE TRIGGER warehouse_note_events AFTER INSERT ON queue_event
    REFERENCING NEW TABLE AS added FOR EACH STATEMENT
    WHEN (current_setting('notifyhub.moving', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION warehouse_note_events();
    CREATE TRIGGER warehouse_note_events AFTER INSERT ON log_event
    REFERENCING NEW TABLE AS added FOR EACH STATEMENT
    WHEN (current_setting('notifyhub.moving', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION warehouse_note_events();

    CREATE FUNCTION warehouse_note_compact_records() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO warehouse_entry (event_ids, size, at, since, sums)
        SELECT array_agg(id), count(*), now(), min(updated_at) - interval '1 hour', (
            SELECT jsonb_agg(alike) FROM (
                SELECT updated_at AS at, due_at, run_id, channel, provider, status, reason,
                    coalesce(result, '') AS result, coalesce(code, '') AS code, count(*)
                FROM added WHERE implies_event
                GROUP BY updated_at, due_at, run_id, channel, provider, status, reason, result, code
            ) AS alike
        )
        FROM added WHERE implies_event HAVING count(*) > 0;
        RETURN NULL;
    END $$;
    CREATE TRIGGER warehouse_note_compact_records AFTER INSERT ON log_delivery
    REFERENCING NEW TABLE AS added FOR EACH STATEMENT
    WHEN (current_setting('notifyhub.moving', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION warehouse_note_compact_records();
"""


class Migration(migrations.Migration):
    dependencies = [("warehouse", "0003_journal_summed"), ("delivery", "0003_log")]

    operations = [
        migrations.AddField("journalentry", "since", models.DateTimeField(null=True)),
        migrations.AddField("journalentry", "sums", models.JSONField(null=True)),
        migrations.RunSQL([KEEP_JOURNAL]),
    ]
