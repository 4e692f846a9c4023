from importlib import import_module

from django.db import migrations

FIRST = import_module("notifyhub.database.migrations.0001_initial").PREPARE_BY_INDEX.replace(
    "CREATE FUNCTION", "CREATE OR REPLACE FUNCTION"
)
# A plan lasts three to five seconds. With one lifetime, a message would wait for all to be made.
STAGGERED = FIRST.replace("moment::text", "(moment - 2 * random())::text")


class Migration(migrations.Migration):
    dependencies = [("database", "0001_initial")]

    operations = [migrations.RunSQL([STAGGERED], [FIRST])]
