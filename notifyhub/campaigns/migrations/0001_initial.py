import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import notifyhub.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("delivery", "0001_initial"),
        ("django_celery_beat", "0019_alter_periodictasks_options"),
        ("preferences", "0001_initial"),
        ("producers", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Expansion",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="delivery.run",
                    ),
                ),
                ("audience", models.JSONField()),
                ("schedule", models.JSONField(null=True)),
                ("channels", models.JSONField()),
                ("apps", models.JSONField()),
                ("regions", models.JSONField()),
                ("lifetime", models.DurationField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("goes_stale", models.BooleanField()),
                ("collapse_key", models.CharField(blank=True, max_length=255)),
                ("cursor", models.BigIntegerField(default=0)),
                ("last_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Pacer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("holder", models.UUIDField(null=True)),
                ("held_until", models.DateTimeField(null=True)),
                ("memory", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="RecipientList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "verbose_name": "list",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Tolerance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(max_length=10)),
                ("report", models.CharField(max_length=20)),
                ("share", models.FloatField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="delivery.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Campaign",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=notifyhub.ids.new_id,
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
                (
                    "beat_entry",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="django_celery_beat.periodictask",
                    ),
                ),
                (
                    "producer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="producers.producer",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("status__in", ("scheduled", "running"))),
                        fields=["next_run_at"],
                        name="campaign_due",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Location",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("last", "Last"), ("home", "Home"), ("work", "Work")], max_length=4
                    ),
                ),
                ("lat", models.FloatField()),
                ("lon", models.FloatField()),
                ("at", models.DateTimeField()),
                ("cell", models.BigIntegerField(help_text="The H3 cell that holds the position.")),
                (
                    "recipient",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="locations",
                        to="preferences.recipient",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["cell"], name="location_cell")],
                "constraints": [
                    models.UniqueConstraint(fields=("recipient", "kind"), name="location_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="ListMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="preferences.recipient",
                    ),
                ),
                (
                    "list",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="campaigns.recipientlist",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("list", "recipient"), name="member_once")
                ],
            },
        ),
    ]
