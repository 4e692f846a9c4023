import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0003_lists"),
        ("preferences", "0005_tenants"),
    ]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="preferences.tenant",
            ),
        ),
    ]
