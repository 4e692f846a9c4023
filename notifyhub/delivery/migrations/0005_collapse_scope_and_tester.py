from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("delivery", "0004_waits"),
    ]

    operations = [
        migrations.AddField(
            model_name="notification",
            name="collapse_scope",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="notification",
            name="for_tester",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
