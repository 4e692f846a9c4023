from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("privacy", "0003_plain_model_names")]

    operations = [
        migrations.AddField("erasure", "reached", models.UUIDField(null=True)),
        migrations.AddField("erasure", "reached_as_actor", models.UUIDField(null=True)),
        migrations.CreateModel(
            "LegacyAddress",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address_hash", models.UUIDField(db_index=True)),
                ("notification_id", models.UUIDField(db_index=True)),
            ],
        ),
    ]
