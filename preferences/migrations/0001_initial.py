import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Category",
            fields=[
                ("key", models.SlugField(max_length=100, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("critical", "Critical"),
                            ("transactional", "Transactional"),
                            ("marketing", "Marketing"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "opt_in",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Channels that are off until the person says yes.",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "categories",
            },
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "external_id",
                    models.CharField(
                        max_length=255, null=True, unique=True, verbose_name="user id"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=255)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("email_verified", models.BooleanField(default=True)),
                ("phone", models.CharField(blank=True, max_length=16)),
                ("locale", models.CharField(blank=True, max_length=35)),
                ("timezone", models.CharField(blank=True, max_length=64)),
                ("attributes", models.JSONField(blank=True, default=dict)),
                (
                    "choices",
                    models.JSONField(
                        blank=True, default=dict, help_text="By category, then channel."
                    ),
                ),
                (
                    "unsubscribed",
                    models.BooleanField(default=False, help_text="From all marketing."),
                ),
                ("quiet_start", models.TimeField(blank=True, null=True)),
                ("quiet_end", models.TimeField(blank=True, null=True)),
                ("paused_until", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("erased_id", models.UUIDField(editable=False, null=True)),
            ],
            options={
                "verbose_name": "user",
                "indexes": [
                    models.Index(
                        django.db.models.functions.text.Lower("email"), name="recipient_email"
                    ),
                    models.Index(fields=["phone"], name="recipient_phone"),
                    models.Index(
                        condition=models.Q(("erased_id__isnull", False)),
                        fields=["erased_id"],
                        name="recipient_erased",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Device",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(max_length=1024, unique=True)),
                (
                    "platform",
                    models.CharField(choices=[("apns", "APNs"), ("fcm", "FCM")], max_length=10),
                ),
                ("app", models.CharField(blank=True, max_length=100)),
                ("app_version", models.CharField(blank=True, max_length=100)),
                ("active", models.BooleanField(default=True)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="devices",
                        to="preferences.recipient",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ConsentChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address_hash", models.UUIDField(db_index=True, null=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=255)),
                ("source", models.CharField(max_length=100)),
                ("setting", models.CharField(max_length=255)),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
                (
                    "recipient",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consent_changes",
                        to="preferences.recipient",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Suppression",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("push", "Push"),
                            ("email", "Email"),
                            ("sms", "SMS"),
                            ("in_app", "In-app"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "address",
                    models.CharField(help_text="Emptied when its owner is erased.", max_length=254),
                ),
                ("address_hash", models.UUIDField(editable=False)),
                ("reason", models.CharField(max_length=100)),
                (
                    "scope",
                    models.CharField(
                        choices=[("all", "All"), ("marketing", "Marketing")],
                        default="all",
                        max_length=10,
                    ),
                ),
                (
                    "sender",
                    models.CharField(
                        blank=True,
                        help_text="For a STOP: the provider that it was sent to.",
                        max_length=100,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("address_hash", "channel", "scope", "sender"),
                        name="suppression_once",
                    )
                ],
            },
        ),
    ]
