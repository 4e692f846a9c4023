import django.db.models.deletion
from django.db import migrations, models
from django.db.models import Q

# Renaming reads no row, and the indexes of 0.1.0 serve tenants' inboxes as they are.
RENAME = """
    ALTER TABLE inbox_inbox RENAME recipient_id TO id;
    ALTER TABLE inbox_message RENAME recipient_id TO inbox_id;
    ALTER TABLE inbox_connection RENAME recipient_id TO inbox_id;
"""
INDEXES = [
    models.Index(
        fields=["inbox_id", "changed_seq"],
        name="inbox_changed",
        condition=Q(changed_seq__isnull=False),
    ),
    models.Index(
        fields=["inbox_id"],
        name="inbox_unread",
        condition=Q(read_at=None, archived_at=None, withdrawn=False),
    ),
    models.Index(
        fields=["inbox_id", "collapse_key"],
        name="inbox_collapse",
        condition=Q(withdrawn=False) & ~Q(collapse_key=""),
    ),
]
RENAMED = [
    migrations.RemoveConstraint("message", "inbox_order"),
    *(migrations.RemoveIndex("message", index.name) for index in INDEXES),
    *(migrations.RemoveField(model, "recipient") for model in ("inbox", "message", "connection")),
    migrations.AddField("inbox", "id", models.BigIntegerField(primary_key=True, serialize=False)),
    migrations.AddField("message", "inbox_id", models.BigIntegerField()),
    migrations.AddField("connection", "inbox_id", models.BigIntegerField(db_index=True)),
    migrations.AddConstraint(
        "message", models.UniqueConstraint(fields=("inbox_id", "seq"), name="inbox_order")
    ),
    *(migrations.AddIndex("message", index) for index in INDEXES),
]


class Migration(migrations.Migration):
    dependencies = [("inbox", "0002_collapse_scope_and_run"), ("preferences", "0005_tenants")]

    operations = [
        migrations.RunSQL(RENAME, state_operations=RENAMED),
        migrations.CreateModel(
            name="TenantInbox",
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
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="preferences.recipient",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="preferences.tenant",
                    ),
                ),
                ("tenant_created_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "recipient", "tenant_created_at"), name="inbox_of_tenant"
                    )
                ]
            },
        ),
    ]
