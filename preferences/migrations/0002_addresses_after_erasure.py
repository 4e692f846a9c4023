import django.db.models.deletion
from django.db import migrations, models

# Until now an entry lost its address by erasure, or never had one because a link made it.
MARK_ERASED = """
    UPDATE preferences_suppression AS entry SET erased = true
    WHERE address = '' AND NOT (reason = 'unsubscribed' AND EXISTS (
        SELECT FROM preferences_consentchange
        WHERE address_hash = entry.address_hash AND source = 'one_click'
    ))
"""


class Migration(migrations.Migration):
    dependencies = [
        ("preferences", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="suppression",
            name="erased",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.CreateModel(
            name="AddressOptOut",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address_hash", models.UUIDField()),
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
                ("category", models.CharField(blank=True, max_length=100)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("address_hash", "channel", "category"), name="address_opt_out_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="FormerAddress",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.CharField(max_length=254)),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="former_addresses",
                        to="preferences.recipient",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("address", "recipient"), name="former_address_once"
                    )
                ],
            },
        ),
        migrations.RunSQL(MARK_ERASED, migrations.RunSQL.noop),
    ]
