from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("delivery", "0003_log")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="cancelled_channels",
            field=models.JSONField(db_default={}, default=dict),
        ),
    ]
