"""Filters for the support pages."""

from datetime import UTC, datetime

from django import template

from notifyhub.delivery import stories

register = template.Library()
register.filter("tone", stories.tone)


@register.filter
def moment(at: datetime | None) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S}" if at else ""


@register.filter
def setting(value: object) -> object:
    """A value in the consent log."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "not set" if value is None else value
