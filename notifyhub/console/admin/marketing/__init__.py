"""Campaigns, and the people they go to."""

from notifyhub.console.admin.marketing import imports  # noqa: F401

MENU = {
    "Marketing": {
        "imports.Upload": ("Imports", "upload_file"),
    },
}
GRANTS: dict[str, list[str]] = {}
