from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("privacy", "0002_erasure_identity")]

    # The tables keep their names.
    operations = [
        migrations.AlterModelTable("bookmark", "privacy_bookmark"),
        migrations.RenameModel("Bookmark", "ScanCursor"),
        migrations.AlterModelTable("holdover", "privacy_holdover"),
        migrations.RenameModel("Holdover", "DeferredPurge"),
    ]
