"""Admin pages for campaigns and user imports."""

from notifyhub.console.admin.marketing import campaigns, imports  # noqa: F401

MENU = {
    "Marketing": {
        "campaigns.Campaign": ("Campaigns", "campaign"),
        "imports.Upload": ("Imports", "upload_file"),
    },
}
GRANTS: dict[str, list[str]] = {
    "Marketing": [
        "campaigns.view_campaign",
        "campaigns.add_campaign",
        "campaigns.change_campaign",  # also to launch, pause, resume and cancel
        "imports.view_upload",
        "imports.add_upload",
    ],
    "Ops": ["campaigns.view_campaign"],
}
