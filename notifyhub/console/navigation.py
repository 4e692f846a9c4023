"""The admin's sidebar and front page. Each shows only the pages that the viewer may open."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from notifyhub.console.admin import AREAS

# By heading, then by model: a title, and the name of a Material Symbols icon.
SECTIONS = {heading: pages for area in AREAS for heading, pages in area.MENU.items()}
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
