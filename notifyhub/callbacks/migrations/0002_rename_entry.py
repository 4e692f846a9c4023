from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("callbacks", "0001_initial")]

    # The table keeps its name.
    operations = [
        migrations.AlterModelTable("entry", "callbacks_entry"),
        migrations.RenameModel("Entry", "OutboxEntry"),
    ]
