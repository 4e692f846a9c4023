from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("producers", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="apikey",
            options={
                "permissions": [("grant_reading", "Can make API keys that read messages")],
                "verbose_name": "API key",
            },
        ),
        migrations.AddField(
            model_name="apikey",
            name="reads_content",
            field=models.BooleanField(db_default=True, default=True),
        ),
    ]
