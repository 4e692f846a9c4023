from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("callbacks", "0002_rename_entry")]

    # The database does not change.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "subscription",
                    "sealed_secret",
                    models.TextField(blank=True, db_column="sealed_secret"),
                ),
                migrations.RenameField("subscription", "sealed_secret", "encrypted_secret"),
                migrations.AlterField(
                    "subscription",
                    "sealed_old_secret",
                    models.TextField(blank=True, db_column="sealed_old_secret"),
                ),
                migrations.RenameField("subscription", "sealed_old_secret", "encrypted_old_secret"),
                migrations.AlterField(
                    "subscription",
                    "resting_until",
                    models.DateTimeField(null=True, db_column="resting_until"),
                ),
                migrations.RenameField("subscription", "resting_until", "backoff_until"),
            ]
        )
    ]
