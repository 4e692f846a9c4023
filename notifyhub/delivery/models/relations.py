from typing import Any

from django.db import models

# For a foreign key on a busy table, where constraints would cost a third of the database's work.
UNCHECKED: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "db_index": False,
}
