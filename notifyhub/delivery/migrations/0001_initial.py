import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models

import notifyhub.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("preferences", "0001_initial"),
        ("producers", "0001_initial"),
        ("templates", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CapLock",
            fields=[
                (
                    "recipient",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="preferences.recipient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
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
                ("address", models.CharField(blank=True, max_length=1024)),
                ("queue", models.CharField(max_length=20)),
                (
                    "lane",
                    models.SmallIntegerField(
                        choices=[(0, "Critical"), (1, "Ordinary"), (2, "Suspect"), (3, "Paced")],
                        default=1,
                    ),
                ),
                ("region", models.CharField(blank=True, db_default="", default="", max_length=100)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("scheduled", "Scheduled"),
                            ("queued", "Queued"),
                            ("sending", "Sending"),
                            ("unknown", "Unknown"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                            ("dead", "Dead"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("send_at", "waiting for its send time"),
                            ("quiet_hours", "quiet hours"),
                            ("digest", "collecting a digest"),
                            ("fallback", "waiting to see whether an earlier step is confirmed"),
                            ("ordering", "waiting for an older message that is on its way"),
                            ("retry", "waiting to try again"),
                            ("rate_limit", "the provider's rate limit"),
                            ("provider_down", "no provider is available"),
                            ("paused", "paused"),
                            ("opted_out", "opted out"),
                            ("suppressed", "the address is suppressed"),
                            ("no_address", "no address on this channel"),
                            ("unverified", "the email address is not verified"),
                            ("frequency_cap", "over a frequency cap"),
                            ("cooldown", "a repeat within the cooldown"),
                            ("superseded", "replaced by a newer message"),
                            ("not_needed", "another step of the chain was enough"),
                            ("digested", "included in a digest"),
                            ("expired", "expired"),
                            ("cancelled", "cancelled"),
                            ("discarded", "discarded from the dead-letter queue"),
                            ("invalid_address", "the address does not exist"),
                            ("bounced", "bounced"),
                            ("rejected", "rejected"),
                            ("retries_exhausted", "every attempt failed"),
                            ("outcome_unknown", "it may or may not have been sent"),
                            ("render_error", "the template failed"),
                            ("internal_error", "an internal error"),
                        ],
                        max_length=20,
                    ),
                ),
                ("due_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("check_at", models.DateTimeField(null=True)),
                ("cancelled", models.BooleanField(default=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("step", models.PositiveSmallIntegerField(null=True)),
                ("step_after", models.DurationField(null=True)),
                ("offline", models.BooleanField(null=True)),
                ("lease", models.PositiveIntegerField(default=0)),
                ("lost_leases", models.PositiveSmallIntegerField(default=0)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(null=True)),
                ("provider", models.CharField(blank=True, max_length=100)),
                (
                    "message_id",
                    models.CharField(blank=True, max_length=255, verbose_name="vendor's id"),
                ),
                ("locale", models.CharField(blank=True, max_length=35)),
                ("content", models.JSONField(null=True)),
                ("body_hash", models.UUIDField(null=True)),
                (
                    "template_version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="templates.templateversion",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="HookUptime",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.DateTimeField()),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="LinkKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filter", models.JSONField()),
                ("actor", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cursor", models.UUIDField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Digest",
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
                ("group", models.UUIDField()),
                ("closes_at", models.DateTimeField()),
                ("count", models.PositiveIntegerField(null=True)),
                ("sample", models.JSONField(default=list)),
                ("carriers", models.JSONField(default=dict)),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="digests",
                        to="preferences.recipient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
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
                ("at", models.DateTimeField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision", "Decision"),
                            ("attempt", "Attempt"),
                            ("receipt", "Receipt"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("scheduled", "Scheduled"),
                            ("queued", "Queued"),
                            ("sending", "Sending"),
                            ("unknown", "Unknown"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                            ("dead", "Dead"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("send_at", "waiting for its send time"),
                            ("quiet_hours", "quiet hours"),
                            ("digest", "collecting a digest"),
                            ("fallback", "waiting to see whether an earlier step is confirmed"),
                            ("ordering", "waiting for an older message that is on its way"),
                            ("retry", "waiting to try again"),
                            ("rate_limit", "the provider's rate limit"),
                            ("provider_down", "no provider is available"),
                            ("paused", "paused"),
                            ("opted_out", "opted out"),
                            ("suppressed", "the address is suppressed"),
                            ("no_address", "no address on this channel"),
                            ("unverified", "the email address is not verified"),
                            ("frequency_cap", "over a frequency cap"),
                            ("cooldown", "a repeat within the cooldown"),
                            ("superseded", "replaced by a newer message"),
                            ("not_needed", "another step of the chain was enough"),
                            ("digested", "included in a digest"),
                            ("expired", "expired"),
                            ("cancelled", "cancelled"),
                            ("discarded", "discarded from the dead-letter queue"),
                            ("invalid_address", "the address does not exist"),
                            ("bounced", "bounced"),
                            ("rejected", "rejected"),
                            ("retries_exhausted", "every attempt failed"),
                            ("outcome_unknown", "it may or may not have been sent"),
                            ("render_error", "the template failed"),
                            ("internal_error", "an internal error"),
                        ],
                        max_length=20,
                    ),
                ),
                ("due_at", models.DateTimeField(null=True)),
                ("provider", models.CharField(blank=True, max_length=100)),
                ("result", models.CharField(blank=True, max_length=20)),
                ("code", models.CharField(blank=True, max_length=100)),
                ("detail", models.TextField(blank=True)),
                ("message_id", models.CharField(blank=True, max_length=255)),
                ("receipt_key", models.CharField(blank=True, max_length=255)),
                (
                    "delivery",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="events",
                        to="delivery.delivery",
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Notification",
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
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("key_hash", models.UUIDField()),
                ("fingerprint", models.UUIDField(null=True)),
                ("type", models.CharField(max_length=100)),
                ("to", models.JSONField(null=True)),
                ("data", models.JSONField(default=dict)),
                ("secrets", models.JSONField(null=True)),
                ("secrets_check_at", models.DateTimeField(null=True)),
                ("locale", models.CharField(blank=True, max_length=35)),
                ("collapse_key", models.CharField(blank=True, max_length=255)),
                ("attachment_bytes", models.PositiveIntegerField(null=True)),
                ("occurred_at", models.DateTimeField()),
                ("cleared_at", models.DateTimeField(null=True)),
                ("stale_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "traceparent",
                    models.CharField(blank=True, db_default="", default="", max_length=55),
                ),
                (
                    "tested_version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="templates.templateversion",
                    ),
                ),
                (
                    "digest",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="notifications",
                        to="delivery.digest",
                    ),
                ),
                (
                    "producer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="producers.producer",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="notifications",
                        to="preferences.recipient",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="delivery",
            name="notification",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="deliveries",
                to="delivery.notification",
            ),
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filename", models.CharField(max_length=255)),
                ("content_type", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="attachments",
                        to="delivery.notification",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("provider", "Provider"),
                            ("type", "Type"),
                            ("producer", "Producer"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("actor", models.CharField(max_length=255)),
                ("note", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("scope", "name"), name="pause_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("campaign_id", models.UUIDField()),
                ("occurrence", models.DateTimeField()),
                ("type", models.CharField(max_length=100)),
                ("data", models.JSONField(default=dict)),
                ("data_by_locale", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("finished_at", None)), fields=["id"], name="run_open"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("campaign_id", "occurrence"), name="run_once")
                ],
            },
        ),
        migrations.AddField(
            model_name="notification",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="notifications",
                to="delivery.run",
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="delivery.run",
            ),
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(max_length=10)),
                ("name", models.CharField(max_length=20)),
                ("amount", models.BigIntegerField()),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="delivery.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(max_length=10)),
                ("name", models.CharField(max_length=20)),
                ("amount", models.BigIntegerField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="delivery.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CapUse",
            fields=[
                (
                    "delivery",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="delivery.delivery",
                    ),
                ),
                ("type", models.CharField(max_length=100)),
                ("channel", models.CharField(max_length=10)),
                ("at", models.DateTimeField()),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="delivery.notification",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="preferences.recipient",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="digest",
            constraint=models.UniqueConstraint(
                condition=models.Q(("count__isnull", True)),
                fields=("group",),
                name="digest_open_once",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["delivery"], name="event_delivery"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["recipient", "id"], name="notification_recipient"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("run__isnull", False)),
                fields=["run", "id"],
                name="notification_run",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("digest__isnull", False)),
                fields=["digest"],
                name="notification_digest",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("collapse_key", ""), _negated=True),
                fields=["recipient", "collapse_key", "occurred_at"],
                name="notification_topic",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("cleared_at__isnull", False)),
                fields=["recipient", "cleared_at"],
                name="notification_cleared",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("secrets_check_at__isnull", False)),
                fields=["secrets_check_at"],
                name="notification_secrets",
            ),
        ),
        migrations.AddConstraint(
            model_name="notification",
            constraint=models.UniqueConstraint(
                fields=("key_hash", "producer"), name="notification_once"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["notification"], name="delivery_of_notification"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status__in", ("scheduled", "queued"))),
                fields=["queue", "lane", "due_at"],
                name="delivery_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(
                    ("run__isnull", False),
                    ("status__in", ("scheduled", "queued", "sending", "unknown")),
                ),
                fields=["run", "lane", "queue", "region", "due_at"],
                name="delivery_of_run",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("check_at__isnull", False)),
                fields=["check_at"],
                name="delivery_check",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("reason", "fallback"), ("status", "scheduled")),
                fields=["due_at"],
                name="delivery_fallback",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "dead")), fields=["id"], name="delivery_dead"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("message_id", ""), _negated=True),
                fields=["message_id"],
                name="delivery_message_id",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                django.db.models.functions.text.Lower("address"),
                condition=models.Q(("channel__in", ["email", "sms"])),
                name="delivery_address",
            ),
        ),
        migrations.AddConstraint(
            model_name="total",
            constraint=models.UniqueConstraint(
                fields=("run", "channel", "name"), name="total_once"
            ),
        ),
        migrations.AddIndex(
            model_name="capuse",
            index=models.Index(fields=["recipient", "at"], name="cap_use_recipient"),
        ),
    ]
