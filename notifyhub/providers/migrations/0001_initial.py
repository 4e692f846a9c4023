from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ProviderState",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("streak", models.JSONField(default=list)),
                ("opened_at", models.DateTimeField(null=True)),
                ("probe_at", models.DateTimeField(null=True)),
                ("swallowing", models.BooleanField(default=False)),
                ("answering", models.BooleanField(default=False)),
                ("throttled_until", models.DateTimeField(null=True)),
                ("last_error", models.CharField(blank=True, max_length=100)),
                ("misconfigured_at", models.DateTimeField(null=True)),
                ("configuration_error", models.CharField(blank=True, max_length=100)),
            ],
        ),
    ]
