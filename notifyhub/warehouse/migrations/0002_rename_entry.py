from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("warehouse", "0001_initial")]

    # The table keeps its name.
    operations = [
        migrations.AlterModelTable("entry", "warehouse_entry"),
        migrations.RenameModel("Entry", "JournalEntry"),
    ]
