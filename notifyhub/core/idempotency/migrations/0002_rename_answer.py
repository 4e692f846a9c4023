from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("idempotency", "0001_initial")]

    # The database does not change.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "record",
                    "sealed_answer",
                    models.TextField(blank=True, db_column="sealed_answer"),
                ),
                migrations.RenameField("record", "sealed_answer", "encrypted_answer"),
            ]
        )
    ]
