"""Who may use NotifyHub."""

from notifyhub.console.admin.access import producers, staff  # noqa: F401

MENU = {
    "Access": {
        "producers.Producer": ("Producers", "dns"),
        "producers.ApiKey": ("API keys", "key"),
        "console.Staff": ("Staff", "badge"),
        "auth.Group": ("Groups", "group"),
    },
}
GRANTS: dict[str, list[str]] = {}
