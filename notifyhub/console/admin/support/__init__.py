"""Admin pages for support: finding out whether a person got a message."""

from notifyhub.console.admin.support import broadcasts, notifications, suppressions, tenants, users  # noqa: F401

MENU = {
    "Support": {
        "admin:delivery_notification_search": ("Search", "search", "delivery.view_notification"),
        "delivery.Notification": ("Notifications", "notifications"),
        "delivery.Broadcast": ("Broadcasts", "cell_tower"),
        "preferences.Recipient": ("Users", "person"),
        "preferences.Tenant": ("Tenants", "domain"),
        "preferences.Suppression": ("Suppressions", "block"),
    },
}
GRANTS: dict[str, list[str]] = {
    "Support": [
        "delivery.view_notification",
        "delivery.add_notification",  # to resend
        "delivery.change_notification",  # to cancel
        "delivery.view_broadcast",
        "delivery.change_broadcast",  # to cancel
        "preferences.view_recipient",
        "preferences.change_recipient",  # their preferences
        "preferences.delete_recipient",  # to erase
        "preferences.view_tenant",
        "preferences.view_suppression",
        "preferences.add_suppression",
        "preferences.delete_suppression",
    ],
    "Ops": ["delivery.view_broadcast", "delivery.change_broadcast"],
}
