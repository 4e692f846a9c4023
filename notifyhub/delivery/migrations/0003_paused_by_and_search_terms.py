import django.db.models.deletion
from django.db import migrations, models

import notifyhub.core.ids


class Migration(migrations.Migration):
    atomic = False  # so that it never holds one busy table while it waits for the other

    dependencies = [
        ("delivery", "0002_blocked_lanes"),
    ]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="paused_by",
            field=models.CharField(blank=True, db_default="", default="", max_length=120),
        ),
        migrations.AddField(
            model_name="event",
            name="paused_by",
            field=models.CharField(blank=True, db_default="", default="", max_length=120),
        ),
        migrations.CreateModel(
            name="SearchTerm",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=notifyhub.core.ids.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("value_hash", models.UUIDField()),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="search_terms",
                        to="delivery.notification",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["value_hash", "notification"], name="search_term_value"),
                    models.Index(fields=["notification"], name="search_term_notification"),
                ],
            },
        ),
    ]
