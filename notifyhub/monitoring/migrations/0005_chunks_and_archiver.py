from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("monitoring", "0004_follow_journal"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReleasedChunks",
            fields=[
                ("queue", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("checksum", models.TextField()),
                ("since", models.DateTimeField()),
            ],
        ),
        migrations.AlterField(
            model_name="alert",
            name="kind",
            field=models.CharField(
                choices=[
                    ("dead_letter_depth", "Dead letters are piling up"),
                    ("dead_letter_age", "Dead letters are being left"),
                    ("critical_dead", "A critical message has died"),
                    ("provider_failing", "A provider only fails"),
                    ("breaker_open", "A provider is out of service"),
                    ("configuration_error", "A provider refuses our configuration"),
                    ("queue_stalled", "A high-priority queue is stalled"),
                    ("long_wait", "Something has waited too long"),
                    ("beat_silent", "Beat is silent"),
                    ("archive_behind", "Settled messages are staying in the queue"),
                    ("campaign_halted", "A campaign has paused itself"),
                    ("database_unavailable", "The database cannot take notifications"),
                    ("test", "This is a test"),
                ],
                max_length=30,
            ),
        ),
    ]
