import copy

import pytest

from notifyhub.campaigns.audience import InvalidAudience, parse_audience
from notifyhub.campaigns.lists import add_to_list
from tests.campaigns.people import NOW, box, near, polygon, where, within

pytestmark = pytest.mark.django_db

SQUARE = polygon(box(0, 0, 1, 1))
OPEN = {"type": "Polygon", "coordinates": [SQUARE["coordinates"][0][:-1]]}
RING = ".within.geojson.coordinates.0"


def errors_of(audience):
    with pytest.raises(InvalidAudience) as raised:
        parse_audience(audience)
    return raised.value.errors


def excluded(depth):
    return {"exclude": excluded(depth - 1)} if depth else {"all": True}


@pytest.mark.parametrize(
    ("audience", "path", "words"),
    [
        ({}, "", '{"all": true}'),
        ("all", "", "object"),
        ({"exclude": {}}, ".exclude", "empty"),
        ({"all": False}, ".all", "true"),
        ({"lists": "beta"}, ".lists", "Unknown key"),
        ({"list": "beta"}, ".list", 'no list called "beta"'),
        ({"list": None}, ".list", "name of a list"),
        ({"where": []}, ".where", "1 to 50"),
        ({"where": where("name", "eq", "a")["where"] * 51}, ".where", "1 to 50"),
        (excluded(500), ".exclude" * 5, "at most 4"),
        ({"any": []}, ".any", "1 to 50"),
        ({"any": {"all": True}}, ".any", "1 to 50"),
        ({"any": [{"all": True}] * 51}, ".any", "1 to 50"),
        ({"any": [{"all": True}, {}]}, ".any.1", "empty"),
        ({"any": [{"list": "beta"}]}, ".any.0.list", 'no list called "beta"'),
        ({"any": [excluded(4)]}, ".any.0" + ".exclude" * 4, "at most 4"),
        ({"any": [{"any": [{"all": True}] * 50}] * 50}, ".any.0.any.49", "50 other audiences"),
        ({"any": [{"where": where("name", "eq", "a")["where"] * 50}] * 6}, ".any.5.where", "250"),
        ({"any": [within(SQUARE)] * 6}, ".any.5.within", "5 areas"),
        (where("name", "contains", "a"), ".where.0.op", "only an attribute"),
        (where("attributes.a", "contains", ["x"]), ".where.0.value", "one item"),
        (where("attributes.a", "contains", None), ".where.0.value", "Give a value"),
        (where("plan", "eq", "pro"), ".where.0.field", 'Unknown field "plan"'),
        (where("attributes.", "eq", 1), ".where.0.field", "Name an attribute"),
        (where("attributes" + ".a" * 21, "eq", 1), ".where.0.field", "20 levels"),
        (where("name", "like", "a"), ".where.0.op", 'Unknown operator "like"'),
        (where("name", "eq", None), ".where.0.value", "exists"),
        (where("name", "eq", 1), ".where.0.value", "text"),
        (where("name", "eq", "a" * 1001), ".where.0.value", "1,000"),
        (where("name", "exists", "no"), ".where.0.value", "true or false"),
        (where("name", "in", "a"), ".where.0.value", "list"),
        (where("name", "in", ["a"] * 1001), ".where.0.value", "1,000"),
        (where("name", "in", ["a", "\x00"]), ".where.0.value.1", "null character"),
        (where("phone", "eq", "555 0123"), ".where.0.value", "country code"),
        (where("email_verified", "gt", False), ".where.0.value", "no order"),
        (where("created_at", "gt", "2025-01-01T00:00"), ".where.0.value", "offset"),
        (where("attributes.a", "eq", ["x"]), ".where.0.value", '"in"'),
        (where("attributes.a", "gt", float("nan")), ".where.0.value", "1e100"),
        (near(91, 0, 5), ".near.lat", "-90 to 90"),
        (near(0, -181, 5), ".near.lon", "-180 to 180"),
        (near(0, 0, 0), ".near.radius_m", "from 1"),
        (near(0, 0, 5, kind="gym"), ".near.kind", "last, home, work"),
        (near(0, 0, 5, max_age=60), ".near.max_age", "duration"),
        (near(0, 0, 5, radius_km=1), ".near.radius_km", "Unknown key"),
        (within(None), ".within.geojson", "GeoJSON object"),
        (within({"type": "Point"}), ".within.geojson.type", "use near"),
        (within({"type": "FeatureCollection", "features": []}), ".within.geojson.features", "1"),
        (within(OPEN), RING, "ends with"),
        (within(polygon([(0, 0), (1, 1)])), RING, "at least 4"),
        (within(polygon([(0, 0), (1, 1), (2, 2)])), RING, "encloses nothing"),
        (within(polygon([(0, 0), (35, 139), (1, 0)])), f"{RING}.1", "[longitude, latitude]"),
        (within(polygon([(-100, 10), (0, 50), (100, 10)])), RING, "round the globe"),
        (within(polygon(box(0, 0, 1, 1) * 5000)), ".within.geojson", "20,000"),
        (within(polygon(*[box(0, 0, 1, 1)] * 251)), ".within.geojson", "250 rings"),
    ],
)
def test_an_error_names_its_place_and_cause(audience, path, words):
    errors = errors_of(audience)
    assert list(errors) == [f"audience{path}"]
    assert words in errors[f"audience{path}"]


def test_errors_come_together_up_to_twenty():
    assert len(errors_of(near(91, 181, 0) | where("a", "b", 1))) == 5
    assert len(errors_of({str(n): n for n in range(1000)})) == 20


def variations(value, odd):
    """The value with each of its parts in turn replaced."""
    yield odd
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for part in variations(value[key], odd):
                changed = copy.copy(value)
                changed[key] = part
                yield changed


@pytest.mark.parametrize(
    "odd", [None, True, 1e-320, 10**400, float("inf"), "", "\x00", "\ud800", [], [[]], {}], ids=type
)
def test_any_odd_value_is_refused_or_runs(odd):
    add_to_list("beta", [])
    features = {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": SQUARE}]}
    conditions = [("attributes.a", "in", [1]), ("attributes.a", "gt", 1), ("user_id", "eq", "a")]
    samples = [
        {"all": True, "exclude": {"list": "beta"}},
        {"any": [{"list": "beta"}, where("attributes.a", "contains", 1)]},
        near(0, 0, 5, kind="home", max_age="1h"),
        within(features),
        *(where(*condition) for condition in conditions),
    ]
    for audience in (changed for sample in samples for changed in variations(sample, odd)):
        try:
            parsed = parse_audience(audience)
        except InvalidAudience:
            continue
        assert parsed.recipients(NOW).count() == 0
