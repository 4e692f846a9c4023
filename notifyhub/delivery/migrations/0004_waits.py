from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import migrations, models


class Migration(migrations.Migration):
    atomic = False  # the index is built without stopping the senders

    dependencies = [
        ("delivery", "0003_paused_by_and_search_terms"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="delivery",
            options={"verbose_name": "dead letter"},
        ),
        migrations.AddField(
            model_name="delivery",
            name="delayed_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="replay",
            name="died_by",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="pause",
            name="note",
            field=models.TextField(blank=True),
        ),
        AddIndexConcurrently(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("lane__in", (-2, 0, 2)), ("status", "dead")),
                fields=["id"],
                name="delivery_dead_critical",
            ),
        ),
    ]
