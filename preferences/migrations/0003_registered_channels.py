from django.db import migrations, models

import preferences.models


class Migration(migrations.Migration):
    dependencies = [("preferences", "0002_addresses_after_erasure")]

    operations = [
        migrations.AlterField(
            model_name=name,
            name="channel",
            field=models.CharField(choices=preferences.models.channel_choices, max_length=10),
        )
        for name in ("addressoptout", "suppression")
    ]
