from pathlib import Path

import django.contrib.postgres.indexes
import django.db.models.deletion
from django.db import migrations, models

import notifyhub.core.ids

REASONS = [
    ("send_at", "waiting for its send time"),
    ("quiet_hours", "quiet hours"),
    ("digest", "collecting a digest"),
    ("fallback", "waiting to see whether an earlier step is confirmed"),
    ("ordering", "waiting for an older message that is on its way"),
    ("retry", "waiting to try again"),
    ("rate_limit", "the provider's rate limit"),
    ("provider_down", "no provider is available"),
    ("destination", "its destination is busy or down"),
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
    ("left_list", "no longer in the list"),
    ("discarded", "discarded from the dead-letter queue"),
    ("invalid_address", "the address does not exist"),
    ("bounced", "bounced"),
    ("rejected", "rejected"),
    ("retries_exhausted", "every attempt failed"),
    ("outcome_unknown", "it may or may not have been sent"),
    ("render_error", "the template failed"),
    ("internal_error", "an internal error"),
]


class Migration(migrations.Migration):
    dependencies = [
        ("delivery", "0005_waiting_for_destination"),
        ("preferences", "0005_tenants"),
        ("producers", "0002_keys_that_read"),
    ]

    operations = [
        migrations.CreateModel(
            name="Broadcast",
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
                ("idempotency_key", models.CharField(max_length=255)),
                ("key_hash", models.UUIDField()),
                ("fingerprint", models.UUIDField()),
                ("list_name", models.CharField(blank=True, max_length=100, verbose_name="list")),
                ("people", models.BigIntegerField(default=0)),
                ("cursor", models.BigIntegerField(null=True)),
                ("cancelled_by", models.CharField(blank=True, max_length=255)),
                ("cancelled_to", models.UUIDField(null=True)),
                ("has_work", models.BooleanField(default=False)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="run",
            name="run_open",
        ),
        migrations.AddField(
            model_name="chunk",
            name="producer_id",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="chunk",
            name="tier",
            field=models.PositiveSmallIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="emptied",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="last_member_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="lead_channel",
            field=models.CharField(blank=True, db_default="", default="", max_length=10),
        ),
        migrations.AddField(
            model_name="run",
            name="list_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="occurred_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="priority",
            field=models.CharField(db_default="bulk", default="bulk", max_length=4),
        ),
        migrations.AddField(
            model_name="run",
            name="steps",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AlterField(
            model_name="run",
            name="campaign_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(
                condition=models.Q(("producer_id__gt", 0), ("state", "released")),
                fields=["queue", "producer_id", "tier", "blocked_by", "due_at", "id"],
                name="chunk_of_broadcast",
            ),
        ),
        migrations.AddField(
            model_name="broadcast",
            name="producer",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="producers.producer",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="broadcast",
            field=models.OneToOneField(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="run",
                to="delivery.broadcast",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("campaign_id__isnull", False), ("finished_at", None)),
                fields=["id"],
                name="run_paced",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("actor__isnull", False)), fields=["actor"], name="run_actor"
            ),
        ),
        migrations.AddIndex(
            model_name="broadcast",
            index=models.Index(
                condition=models.Q(("has_work", True)), fields=["id"], name="broadcast_work"
            ),
        ),
        migrations.AddConstraint(
            model_name="broadcast",
            constraint=models.UniqueConstraint(
                fields=("key_hash", "producer"), name="broadcast_once"
            ),
        ),
        migrations.RemoveIndex(model_name="chunk", name="chunk_of_person"),
        migrations.AddIndex(
            model_name="chunk",
            index=django.contrib.postgres.indexes.GistIndex(
                models.Func(
                    models.F("run"), models.F("run"), models.Value("[]"), function="int8range"
                ),
                models.Func(models.F("recipients"), function="chunk_span"),
                name="chunk_of_person",
            ),
        ),
        *(
            migrations.AlterField(
                model_name=name,
                name="reason",
                field=models.CharField(blank=name != "stall", choices=REASONS, max_length=20),
            )
            for name in ("chunk", "delivery", "event", "stall")
        ),
        migrations.RunSQL([Path(__file__).with_suffix(".sql").read_text()]),
    ]
