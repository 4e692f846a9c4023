import django.utils.timezone
from django.db import migrations, models

import notifyhub.delivery.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Campaign",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=notifyhub.delivery.models.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("type", models.CharField(max_length=100)),
                ("data", models.JSONField(blank=True, default=dict)),
                ("data_by_locale", models.JSONField(blank=True, default=dict)),
                ("audience", models.JSONField()),
                ("schedule", models.JSONField(blank=True, null=True)),
                ("rate", models.CharField(blank=True, max_length=30)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "guard",
                    models.JSONField(
                        blank=True, default=dict, help_text="Where it is not the default."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("scheduled", "Scheduled"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("status_detail", models.TextField(blank=True)),
                (
                    "halted",
                    models.BooleanField(
                        default=False, help_text="Paused by itself, not by a person."
                    ),
                ),
                ("next_run_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("launched_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
    ]
