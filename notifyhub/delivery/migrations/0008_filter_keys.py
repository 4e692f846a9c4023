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
            "run", "has_cancelled_people", models.BooleanField(db_default=False, default=False)
        ),
        migrations.CreateModel(
            "CancelledPerson",
            [
                (
                    "id",
                    models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False),
                ),
                (
                    "run",
                    models.ForeignKey(
                        "delivery.run", models.CASCADE, related_name="+", db_index=False
                    ),
                ),
                ("recipient_id", models.BigIntegerField()),
                ("channel", models.CharField(blank=True, max_length=10)),
                ("asked_by", models.TextField()),
            ],
            {
                "constraints": [
                    models.UniqueConstraint(
                        fields=("run", "recipient_id", "channel"), name="cancelled_person_once"
                    )
                ]
            },
        ),
        migrations.AddIndex("broadcast", models.Index(fields=["list_name"], name="broadcast_list")),
        migrations.AddIndex(
            "run", models.Index(fields=["collapse_key"], name="run_topic", condition=HAS_KEY)
        ),
    ]
