"""Who a campaign goes to: JSON in, one SQL query out."""

from notifyhub.campaigns.audience.nesting import lists_named, parts_of, rewritten
from notifyhub.campaigns.audience.parsing import parse_audience
from notifyhub.campaigns.audience.problems import InvalidAudience
from notifyhub.campaigns.audience.selection import Audience

__all__ = ["Audience", "InvalidAudience", "lists_named", "parse_audience", "parts_of", "rewritten"]
