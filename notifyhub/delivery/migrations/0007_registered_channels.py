import django.db.models.functions.text
from django.contrib.postgres.operations import AddIndexConcurrently, RemoveIndexConcurrently
from django.db import migrations, models

import preferences.models


class Migration(migrations.Migration):
    atomic = False  # the index is built without stopping the senders

    dependencies = [("delivery", "0006_addresses_in_to")]

    operations = [
        migrations.AlterField(
            model_name="delivery",
            name="channel",
            field=models.CharField(choices=preferences.models.channel_choices, max_length=10),
        ),
        AddIndexConcurrently(
            model_name="delivery",
            index=models.Index(
                django.db.models.functions.text.Lower("address"),
                condition=models.Q(("channel__in", ["push", "in_app"]), _negated=True),
                name="delivery_by_address",
            ),
        ),
        RemoveIndexConcurrently(model_name="delivery", name="delivery_address"),
    ]
