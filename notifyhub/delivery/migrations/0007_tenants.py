from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("delivery", "0006_broadcasts"),
    ]

    operations = [
        migrations.AlterField(
            model_name="pause",
            name="scope",
            field=models.CharField(
                choices=[
                    ("provider", "Provider"),
                    ("type", "Type"),
                    ("producer", "Producer"),
                    ("tenant", "Tenant"),
                ],
                max_length=10,
            ),
        ),
    ]
