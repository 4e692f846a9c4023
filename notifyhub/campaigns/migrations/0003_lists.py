from typing import Any

from django.db import migrations, models
from django.db.models.functions import Collate, Lower

RECIPIENT: Any = models.ForeignKey(
    "preferences.recipient", models.CASCADE, related_name="memberships", db_index=False
)


class Migration(migrations.Migration):
    dependencies = [("campaigns", "0002_terms_on_the_run")]

    operations = [
        migrations.AlterField(
            "recipientlist", "name", models.CharField(max_length=100, null=True, unique=True)
        ),
        migrations.AddIndex(
            "recipientlist", models.Index(Collate(Lower("name"), "C"), name="list_folded_name")
        ),
        migrations.AddIndex(
            "listmember", models.Index(fields=["recipient", "list"], name="member_lists")
        ),
        # In SQL, since altering the field would also check its foreign key again, row by row.
        migrations.RunSQL(
            "DROP INDEX campaigns_listmember_recipient_id_4ba8b345",
            state_operations=[migrations.AlterField("listmember", "recipient", RECIPIENT)],
        ),
    ]
