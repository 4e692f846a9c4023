"""Did they get it?"""

from notifyhub.console.admin.support import notifications, suppressions, users  # noqa: F401

MENU = {
    "Support": {
        "delivery.Notification": ("Notifications", "notifications"),
        "preferences.Recipient": ("Users", "person"),
        "preferences.Suppression": ("Suppressions", "block"),
    },
}
GRANTS: dict[str, list[str]] = {}
