import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("preferences", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Gateway",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Inbox",
            fields=[
                (
                    "recipient",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="preferences.recipient",
                    ),
                ),
                ("seq", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("app", models.CharField(blank=True, max_length=100)),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="preferences.recipient",
                    ),
                ),
                (
                    "gateway",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inbox.gateway",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("notification_id", models.UUIDField()),
                ("type", models.CharField(max_length=100)),
                (
                    "apps",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("content", models.JSONField()),
                ("sensitive", models.BooleanField(default=False)),
                ("collapse_key", models.CharField(blank=True, max_length=255)),
                ("seq", models.BigIntegerField()),
                ("changed_seq", models.BigIntegerField(null=True)),
                ("occurred_at", models.DateTimeField()),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("read_at", models.DateTimeField(null=True)),
                ("archived_at", models.DateTimeField(null=True)),
                ("withdrawn", models.BooleanField(default=False)),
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
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("changed_seq__isnull", False)),
                        fields=["recipient", "changed_seq"],
                        name="inbox_changed",
                    ),
                    models.Index(
                        condition=models.Q(
                            ("archived_at", None), ("read_at", None), ("withdrawn", False)
                        ),
                        fields=["recipient"],
                        name="inbox_unread",
                    ),
                    models.Index(
                        condition=models.Q(
                            ("withdrawn", False), models.Q(("collapse_key", ""), _negated=True)
                        ),
                        fields=["recipient", "collapse_key"],
                        name="inbox_collapse",
                    ),
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)),
                        fields=["expires_at"],
                        name="inbox_expiry",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("recipient", "seq"), name="inbox_order")
                ],
            },
        ),
    ]
