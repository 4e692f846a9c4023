"""Did they get it?"""

from notifyhub.console.admin.support import notifications, suppressions, users  # noqa: F401

MENU = {
    "Support": {
        "delivery.Notification": ("Notifications", "notifications"),
        "preferences.Recipient": ("Users", "person"),
        "preferences.Suppression": ("Suppressions", "block"),
    },
}
GRANTS: dict[str, list[str]] = {
    "Support": [
        "delivery.view_notification",
        "preferences.view_recipient",
        "preferences.view_suppression",
        "preferences.add_suppression",
        "preferences.delete_suppression",
    ],
}
