from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("preferences", "0004_destinations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tenant",
            fields=[
                ("id", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("name", models.CharField(blank=True, max_length=255)),
                ("attributes", models.JSONField(blank=True, default=dict)),
                ("email_from", models.CharField(blank=True, max_length=500)),
                (
                    "choices",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Its people's defaults, by category, then channel.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
