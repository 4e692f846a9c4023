import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("preferences", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                ("name", models.CharField(max_length=30, primary_key=True, serialize=False)),
                ("key", models.CharField(blank=True, max_length=40)),
                ("lap_began_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ErasedAddress",
            fields=[
                ("address_hash", models.UUIDField(primary_key=True, serialize=False)),
                ("erased_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "recipient",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="preferences.recipient",
                    ),
                ),
                ("began_at", models.DateTimeField()),
                ("due_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Holdover",
            fields=[
                ("notification_id", models.UUIDField(primary_key=True, serialize=False)),
            ],
        ),
    ]
