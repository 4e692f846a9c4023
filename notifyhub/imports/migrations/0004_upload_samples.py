from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("imports", "0003_erased_meanwhile")]

    # The column keeps its name.
    operations = [
        migrations.AlterField(
            "upload",
            "survey",
            models.JSONField(
                db_column="survey",
                db_default=[],
                default=list,
                help_text="Values; kept with the file.",
            ),
        ),
        migrations.RenameField("upload", "survey", "samples"),
    ]
