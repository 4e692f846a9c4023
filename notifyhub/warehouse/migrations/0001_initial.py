import django.contrib.postgres.fields
from django.db import migrations, models

# A trigger, so that no way of adding events can leave the journal out. It runs once a statement.
KEEP_JOURNAL = """
    CREATE FUNCTION warehouse_note_events() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO warehouse_entry (event_ids, size, at)
        SELECT array_agg(id), count(*), now()
        FROM (SELECT id, (row_number() OVER () - 1) / 1000 AS part FROM added) AS numbered
        GROUP BY part;
        RETURN NULL;
    END $$;
    CREATE TRIGGER warehouse_note_events AFTER INSERT ON delivery_event
    REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION warehouse_note_events();
"""


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("delivery", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "event_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), size=None
                    ),
                ),
                ("size", models.PositiveIntegerField()),
                ("at", models.DateTimeField()),
                ("position", models.BigIntegerField(null=True, unique=True)),
            ],
            options={
                "verbose_name_plural": "entries",
            },
        ),
        migrations.CreateModel(
            name="Journal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("numbered", models.BigIntegerField(default=0)),
                ("counted", models.BigIntegerField(default=0)),
                ("forgotten", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="DailyTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("type", models.CharField(max_length=100)),
                ("producer", models.CharField(max_length=100)),
                ("campaign_id", models.UUIDField(null=True)),
                ("channel", models.CharField(max_length=10)),
                ("provider", models.CharField(blank=True, max_length=100)),
                ("outcome", models.CharField(max_length=20)),
                ("reason", models.CharField(blank=True, max_length=20)),
                ("count", models.BigIntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=(
                            "day",
                            "type",
                            "producer",
                            "campaign_id",
                            "channel",
                            "provider",
                            "outcome",
                            "reason",
                        ),
                        name="daily_total_once",
                        nulls_distinct=False,
                    )
                ],
            },
        ),
        migrations.RunSQL([KEEP_JOURNAL], "DROP FUNCTION warehouse_note_events CASCADE"),
    ]
