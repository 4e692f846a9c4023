"""The admin's sidebar and front page. Each shows only the pages that the viewer may open."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

# By model: a title, and the name of a Material Symbols icon.
SECTIONS = {
    "Support": {
        "delivery.Notification": ("Notifications", "notifications"),
        "preferences.Recipient": ("Users", "person"),
        "preferences.Suppression": ("Suppressions", "block"),
        "delivery.Delivery": ("Dead letters", "report"),
        "imports.Upload": ("Imports", "upload_file"),
    },
    "Catalog": {
        "catalog.TypeEntry": ("Types", "description"),
        "preferences.Category": ("Categories", "category"),
        "templates.TemplateVersion": ("Template versions", "history"),
        "catalog.LayoutEntry": ("Layouts", "web"),
        "templates.LayoutVersion": ("Layout versions", "history"),
        "catalog.CapEntry": ("Caps", "speed"),
        "catalog.DefaultsEntry": ("Defaults", "tune"),
    },
    "Access": {
        "producers.Producer": ("Producers", "dns"),
        "producers.ApiKey": ("API keys", "key"),
        "console.Staff": ("Staff", "badge"),
        "auth.Group": ("Groups", "group"),
    },
    "Schedules": {
        "django_celery_beat.PeriodicTask": ("Periodic tasks", "task_alt"),
        "django_celery_beat.IntervalSchedule": ("Intervals", "timer"),
        "django_celery_beat.CrontabSchedule": ("Crontabs", "calendar_month"),
        "django_celery_beat.ClockedSchedule": ("Clocked", "schedule"),
        "django_celery_beat.SolarSchedule": ("Solar events", "wb_twilight"),
    },
}
FOLDED = {"Schedules"}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    """A page that SECTIONS does not name comes last, under "More"."""
    pages = {
        page["model"]._meta.label: page
        for app in admin.site.get_app_list(request)
        for page in app["models"]
    }
    named = {label for section in SECTIONS.values() for label in section}
    more = {label: (page["name"], "table") for label, page in pages.items() if label not in named}
    groups = []
    for heading, section in (SECTIONS | {"More": more}).items():
        items = [
            {"title": title, "icon": icon, "link": link}
            for label, (title, icon) in section.items()
            if label in pages and (link := pages[label]["admin_url"] or pages[label]["add_url"])
        ]
        if items:
            groups.append({"title": heading, "items": items, "collapsible": heading in FOLDED})
    return groups
