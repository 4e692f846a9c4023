from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("warehouse", "0002_rename_entry")]

    operations = [migrations.AddField("journal", "summed", models.BigIntegerField(null=True))]
