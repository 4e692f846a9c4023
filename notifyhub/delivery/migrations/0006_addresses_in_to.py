import django.db.models.fields.json
import django.db.models.functions.text
from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import migrations, models


class Migration(migrations.Migration):
    atomic = False  # the indexes are built without stopping the senders

    dependencies = [
        ("delivery", "0005_collapse_scope_and_tester"),
        ("preferences", "0002_addresses_after_erasure"),
        ("producers", "0002_keys_that_read"),
        ("templates", "0001_initial"),
    ]

    operations = [
        AddIndexConcurrently(
            model_name="notification",
            index=models.Index(
                django.db.models.functions.text.Lower(
                    django.db.models.fields.json.KeyTextTransform("email", "to")
                ),
                condition=models.Q(("to__isnull", False)),
                name="notification_to_email",
            ),
        ),
        AddIndexConcurrently(
            model_name="notification",
            index=models.Index(
                django.db.models.functions.text.Lower(
                    django.db.models.fields.json.KeyTextTransform("phone", "to")
                ),
                condition=models.Q(("to__isnull", False)),
                name="notification_to_phone",
            ),
        ),
    ]
