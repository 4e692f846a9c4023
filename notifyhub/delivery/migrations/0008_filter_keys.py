from django.db import migrations, models

HAS_KEY = ~models.Q(collapse_key="")


class Migration(migrations.Migration):
    dependencies = [("delivery", "0007_tenants")]

    operations = [
        migrations.RemoveIndex("notification", "notification_topic"),
        migrations.AddIndex(
            "notification",
            models.Index(
                fields=["collapse_key", "recipient", "occurred_at"],
                name="notification_topic",
                condition=HAS_KEY,
            ),
        ),
        migrations.AddField(
            "run", "cancelled_people", models.JSONField(db_default={}, default=dict)
        ),
        migrations.AddIndex(
            "run", models.Index(fields=["collapse_key"], name="run_topic", condition=HAS_KEY)
        ),
    ]
