"""Making users and asking who is in an audience."""

from datetime import UTC, datetime

from notifyhub.campaigns.audience import parse_audience
from notifyhub.campaigns.locations import LocationReport, record_locations
from preferences.models import Recipient

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)


def user(user_id, **fields):
    return Recipient.objects.create(external_id=user_id, **fields)


def members(audience):
    found = list(parse_audience(audience).recipients(NOW).values_list("external_id", flat=True))
    assert len(found) == len(set(found))
    return set(found)


def place_users(positions):
    """Takes (lat, lon) by user id."""
    made = Recipient.objects.bulk_create(Recipient(external_id=name) for name in positions)
    record_locations(LocationReport(one.pk, *positions[one.external_id], NOW) for one in made)


def where(field, op, value):
    return {"where": [{"field": field, "op": op, "value": value}]}


def near(lat, lon, radius_m, **more):
    return {"near": {"lat": lat, "lon": lon, "radius_m": radius_m, **more}}


def within(geojson, **more):
    return {"within": {"geojson": geojson, **more}}


def polygon(*rings):
    closed = [[list(position) for position in (*ring, ring[0])] for ring in rings]
    return {"type": "Polygon", "coordinates": closed}


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north)]
