from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("imports", "0002_checking_columns"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="erased",
            field=models.JSONField(db_default=[], default=list),
        ),
    ]
