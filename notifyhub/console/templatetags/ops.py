"""Filters for ops' pages."""

from datetime import datetime, timedelta

from django import template

from notifyhub.console.templatetags.support import lapse

register = template.Library()


@register.filter
def age(since: datetime, now: datetime) -> str:
    return lapse(max(now - since, timedelta()))
