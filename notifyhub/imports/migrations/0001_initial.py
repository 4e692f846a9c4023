import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_name", models.CharField(max_length=255, verbose_name="file")),
                ("region", models.CharField(blank=True, max_length=2)),
                ("list_name", models.CharField(blank=True, max_length=100, verbose_name="list")),
                ("dry_run", models.BooleanField(default=False)),
                ("readdresses", models.BooleanField(default=True)),
                ("author", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="uploaded")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("failed", "Failed"),
                            ("stopped", "Stopped"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "columns",
                    models.JSONField(
                        default=list, help_text="Each header, its meaning and any caution."
                    ),
                ),
                ("rows", models.PositiveIntegerField(null=True)),
                ("counts", models.JSONField(default=dict)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("fruitless_attempts", models.PositiveIntegerField(default=0)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "permissions": [("readdress_users", "Can change users' email and phone by import")],
                "verbose_name": "user import",
            },
        ),
        migrations.CreateModel(
            name="ReportedRow",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "upload",
                        "refused",
                        "line",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("refused", models.BooleanField()),
                ("line", models.PositiveIntegerField()),
                ("reason", models.TextField()),
                ("cells", models.JSONField()),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reported_rows",
                        to="imports.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="imports.upload",
                    ),
                ),
            ],
        ),
    ]
