"""Areas against brute force that shares neither code nor formula with the product."""

import math
import random

import pytest
from h3.api import basic_int as h3

from notifyhub.campaigns.places.cells import RESOLUTION, cell_of, reach_of
from tests.campaigns.people import box, members, near, place_users, polygon, within

pytestmark = pytest.mark.django_db

RADIUS_M = 6_371_008.8
PENTAGON = h3.cell_to_latlng(h3.get_pentagons(0)[0])
BASE_CORNER = h3.cell_to_boundary(h3.latlng_to_cell(40, -3, 0))[0]
CENTRES = [(40.4, -3.7), (0, 0), (-17, 180), (65, -179.99999), (90, 0), (-89.9999, 77)]


def vector(lat, lon):
    lat, lon = math.radians(lat), math.radians(lon)
    return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)


def metres(a, b):
    u, v = vector(*a), vector(*b)
    return 2 * RADIUS_M * math.atan2(math.dist(u, v), math.dist(u, [-part for part in v]))


def travel(start, distance_m, bearing):
    lat, lon = start
    angle = distance_m / RADIUS_M
    axes = zip(vector(lat, lon), vector(lat + 90, lon), vector(0, lon + 90), strict=True)
    x, y, z = (
        up * math.cos(angle)
        + (north * math.cos(bearing) + east * math.sin(bearing)) * math.sin(angle)
        for up, north, east in axes
    )
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


def wrapped(lon):
    return (lon + 180) % 360 - 180


def winds_round(ring, lon, lat):
    """Sums the angles that the edges span, as seen from the point."""
    bearings = [math.atan2(y - lat, x - lon) for x, y in ring]
    turns = (math.remainder(b - bearings[i - 1], math.tau) for i, b in enumerate(bearings))
    return abs(sum(turns)) > math.pi


def star(rng, lon, lat, low, high, corners):
    angles = [math.tau * (n + rng.random() / 2) / corners for n in range(corners)]
    polar = [(rng.uniform(low, high), angle) for angle in angles[:: rng.choice([1, -1])]]
    return [(lon + r * math.cos(angle), lat + r * math.sin(angle)) for r, angle in polar]


@pytest.mark.parametrize("centre", [*CENTRES, PENTAGON, BASE_CORNER], ids=str)
def test_near_agrees_with_brute_force(centre):
    rng = random.Random(str(centre))
    radii = [1, *(10 ** (power + rng.random()) for power in range(7)), 10_007_000, 20_000_000]
    distances = [
        distance
        for radius in radii
        for _ in range(40)
        for distance in (radius - 0.01, radius + 0.01, radius * rng.uniform(0, 1.5))
    ]
    positions = {
        str(n): travel(centre, distance, rng.uniform(0, math.tau))
        for n, distance in enumerate(distances)
    }
    positions |= {"centre": centre, "antipode": (-centre[0], wrapped(centre[1] + 180))}
    place_users(positions)
    for radius in radii:
        expected = {name for name, at in positions.items() if metres(centre, at) <= radius}
        assert 0 < len(expected) < len(positions)
        assert members(near(*centre, radius)) == expected, radius
    assert members(near(*centre, 20_016_000)) == set(positions)


@pytest.mark.parametrize("seed", range(24))
def test_within_agrees_with_brute_force(seed):
    rng = random.Random(seed)
    size = [0.00002, 0.001, 0.1, 3, 12, 40][seed % 6]
    lon = [rng.uniform(-180, 180), 180, -180 + size / 3, 179 - size][seed // 6]
    lat = rng.choice([rng.uniform(size - 90, 90 - size), 90 - size, size - 90])
    corners = rng.choice([8, 40, 300])
    parts = [
        (star(rng, x, lat, 0.7 * size, size, corners), star(rng, x, lat, size / 5, size / 2, 9))
        for x in (lon, lon + 1.2 * size)
    ]
    points = {
        str(n): (lon + size * rng.uniform(-1.2, 2.4), lat + size * rng.uniform(-1, 1))
        for n in range(400)
    }
    place_users({name: (y, wrapped(x)) for name, (x, y) in points.items()})
    expected = {
        name
        for name, at in points.items()
        if any(winds_round(outer, *at) and not winds_round(hole, *at) for outer, hole in parts)
    }
    drawn = [polygon(*([(wrapped(x), y) for x, y in ring] for ring in part)) for part in parts]
    shape = {"type": "MultiPolygon", "coordinates": [part["coordinates"] for part in drawn]}
    assert 0 < len(expected) < len(points)
    assert members(within(shape)) == expected


@pytest.mark.parametrize("seed", range(6))
def test_a_ring_around_a_pole_agrees_with_brute_force(seed):
    rng = random.Random(seed)
    sign, start = (-1) ** seed, rng.uniform(-180, 180)
    heights = [rng.uniform(70, 88) for _ in range(36)]
    ring = [(wrapped(start + 10 * n), sign * height) for n, height in enumerate(heights)]
    positions = {str(n): (sign * rng.uniform(65, 90), rng.uniform(-180, 180)) for n in range(400)}
    positions |= {"pole": (sign * 90, 5), "east": (sign * 89, 180), "west": (sign * 89, -180)}

    def border(lon):
        edge, along = divmod((lon - start) % 360 / 10, 1)
        return heights[int(edge)] * (1 - along) + heights[(int(edge) + 1) % 36] * along

    place_users(positions | {"other pole": (-sign * 90, 0)})
    expected = {name for name, (lat, lon) in positions.items() if abs(lat) > border(lon)}
    assert members(within(polygon(ring[:: rng.choice([1, -1])]))) == expected


SPOTS = {
    "east": (0, 175),
    "west": (0, -175),
    "180": (0, 180),
    "-180": (0, -180),
    "origin": (0, 0),
    "north": (85, 100),
    "pole": (90, -40),
}
PACIFIC = {"east", "west", "180", "-180"}
HALVES = [polygon(box(170, -5, 180, 5)), polygon(box(-180, -5, -170, 5))]
FEATURES = [{"type": "Feature", "properties": {}, "id": 1, "geometry": half} for half in HALVES]


@pytest.mark.parametrize(
    ("geojson", "expected"),
    [
        (polygon(box(170, -5, -170, 5)), PACIFIC),
        ({"type": "FeatureCollection", "features": FEATURES, "bbox": [0, 0, 0, 0]}, PACIFIC),
        ({"type": "GeometryCollection", "geometries": HALVES}, PACIFIC),
        (FEATURES[0], PACIFIC - {"west"}),
        (polygon(box(-180, -90, 180, 90)), set(SPOTS)),
        (polygon(box(-180, -90, 180, 90), box(170, -5, -170, 5)), set(SPOTS) - PACIFIC),
        (polygon(box(-180, 80, 180, 90)), {"north", "pole"}),
        (polygon(box(90, 80, 110, 90)), {"north", "pole"}),
        (
            polygon([(-176, -5), (0, -5), (176, -5), (176, 5), (0, 5), (-176, 5)]),
            {"east", "west", "origin"},
        ),
        (polygon([(0, 0, 650), (1, 0, 650), (1, 1, 650)]), {"origin"}),
        (polygon(box(-1, -1, 1, 1)), {"origin"}),
        (polygon(box(-2, -2, 2, 2), box(0, -1, 1, 1)), set()),
    ],
)
def test_shapes_as_tools_write_them(geojson, expected):
    place_users(SPOTS)
    assert members(within(geojson)) == expected


def test_tiny_differences_do_not_underflow():
    place_users({"ana": (1e-200, -1e-320)})
    assert members(near(0, 1e-300, 1)) == {"ana"}


def test_a_cell_reaches_all_its_descendants_with_room_to_spare():
    rng, strays = random.Random(1), 0
    for resolution in range(RESOLUTION + 1):
        spots = [
            (math.degrees(math.asin(rng.uniform(-1, 1))), rng.uniform(-180, 180)) for _ in range(15)
        ]
        spots += [PENTAGON, (90, 0), (-90, 0)]
        for cell in (h3.latlng_to_cell(*spot, resolution) for spot in spots):
            size = reach_of(cell).angle * RADIUS_M
            for corner in h3.cell_to_boundary(cell) * 10:
                at = travel(corner, size * rng.uniform(0, 0.2), rng.uniform(0, math.tau))
                ancestor = h3.cell_to_parent(cell_of(*at), resolution)
                reach = reach_of(ancestor)
                assert metres((reach.lat, reach.lon), at) < 0.95 * reach.angle * RADIUS_M
                strays += ancestor != h3.latlng_to_cell(*at, resolution)
    assert strays > 100
