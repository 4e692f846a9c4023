"""What is sent: types, templates, layouts and caps."""

from notifyhub.console.admin.catalog import entries  # noqa: F401

MENU = {
    "Catalog": {
        "catalog.TypeEntry": ("Types", "description"),
        "preferences.Category": ("Categories", "category"),
        "templates.TemplateVersion": ("Template versions", "history"),
        "catalog.LayoutEntry": ("Layouts", "web"),
        "templates.LayoutVersion": ("Layout versions", "history"),
        "catalog.CapEntry": ("Caps", "speed"),
        "catalog.DefaultsEntry": ("Defaults", "tune"),
    },
}
GRANTS: dict[str, list[str]] = {}
