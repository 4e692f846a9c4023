from django.db import migrations, models

# Going back, the cursor by id resumes from the time up to which events were counted.
REOPEN_CURSOR = """
    UPDATE monitoring_progress SET next_event = rpad(
        lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0'), 32, '0'
    )::uuid
"""


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0003_waits")]

    operations = [
        migrations.AddField("progress", "start_event", models.UUIDField(null=True)),
        migrations.AddField("progress", "start_position", models.BigIntegerField(null=True)),
        migrations.RunSQL(migrations.RunSQL.noop, REOPEN_CURSOR),
    ]
