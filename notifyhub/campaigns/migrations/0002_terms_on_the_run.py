from django.db import migrations, models

TERMS = ("channels", "apps", "lifetime", "deadline", "goes_stale", "collapse_key")
# Version 0.1.0 made every run together with its expansion.
COPY_TERMS = f"""
    UPDATE delivery_run AS run
    SET ({", ".join(TERMS)}) = ({", ".join(f"expansion.{name}" for name in TERMS)}),
        producer_id = (SELECT producer_id FROM campaigns_campaign WHERE id = run.campaign_id)
    FROM campaigns_expansion AS expansion
    WHERE expansion.run_id = run.id
"""
# So that cancelling a run that is under way also withdraws what it sent before the upgrade.
LIST_INBOX_MESSAGES = """
    SET LOCAL enable_seqscan = off;
    INSERT INTO inbox_runbatch (run_id, message_ids)
    SELECT run_id, array_agg(id) FROM (
        SELECT run.id AS run_id, delivery.id, row_number() OVER () / 500 AS batch
        FROM delivery_run AS run, LATERAL (
            SELECT id FROM history_notification WHERE run_id = run.id OFFSET 0
        ) AS notification, LATERAL (
            SELECT id FROM history_delivery WHERE notification_id = notification.id
                AND channel = 'in_app' AND status IN ('sent', 'delivered')
            OFFSET 0
        ) AS delivery
        WHERE run.finished_at IS NULL AND run.state <> 'cancelled' AND run.channels ? 'in_app'
    ) AS shown
    GROUP BY run_id, batch;
    SET LOCAL enable_seqscan = DEFAULT;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0001_initial"),
        ("delivery", "0003_log"),
        ("inbox", "0002_collapse_scope_and_run"),
    ]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="zone",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.AddField("pacer", "rests_until", models.DateTimeField(null=True)),
        migrations.RunSQL([COPY_TERMS, LIST_INBOX_MESSAGES]),
        *(migrations.RemoveField("expansion", name) for name in TERMS),
    ]
