"""A closed line on a map of longitude and latitude, and the SQL that tests a position."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from notifyhub.campaigns.places.sphere import Box
from notifyhub.campaigns.where_clauses import Sql, any_of, sql

Point = tuple[float, float]  # longitude first, as in GeoJSON

POLAR_LATITUDE = 60
# PostgreSQL's geometry takes anything within 1e-6 for equal, even areas: in degrees, that blurs
# a building's outline by a hundred metres. A power of two scales without rounding.
SCALE = 2.0**30
VERTICES_PER_BAND = 16
MOST_BANDS = 128

INSIDE = """
    CASE WHEN place.lat BETWEEN <<south>> AND <<north>> AND <<lon>> BETWEEN <<west>> AND <<east>>
    THEN (<<outlines>>::polygon[])[width_bucket(place.lat, <<floors>>::float8[])]
        @> point(<<lon>> * <<scale>>, place.lat * <<scale>>)
    ELSE false END
"""


@dataclass(frozen=True)
class Ring:
    """Longitudes run on past ±180, so that every edge is a straight line in the plane."""

    points: tuple[Point, ...]

    @classmethod
    def through(cls, positions: Sequence[Point]) -> "Ring":
        """Raises ValueError unless the positions enclose an area."""
        if positions[0] != positions[-1]:
            raise ValueError("A ring ends with the position that it starts with.")
        points = _unwrapped(positions)
        if points[0] != points[-1]:
            points = _closed_over_pole(points)
        if _in_line(points):
            raise ValueError("This ring encloses nothing: its positions lie on one line.")
        ring = cls(tuple(points))
        if ring.box.east - ring.box.west > 720:
            raise ValueError("This ring winds round the globe more than twice.")
        return ring

    @cached_property
    def box(self) -> Box:
        lons, lats = zip(*self.points, strict=True)
        return Box(min(lons), min(lats), max(lons), max(lats))

    def holds(self) -> Sql:
        box = self.box
        floors, outlines = self._bands()
        literal = "{" + ",".join(f'"{_polygon(outline)}"' for outline in outlines) + "}"
        turns = range(math.ceil((box.west - 180) / 360), math.floor((box.east + 180) / 360) + 1)
        lons = [sql("(place.lon + <<by>>)", by=360 * turn) for turn in turns]
        tests = [
            sql(INSIDE, lon=lon, outlines=literal, floors=floors, scale=SCALE, **vars(box))
            for lon in lons
        ]
        # A pole is one point, whatever longitude it was reported with.
        poles = [pole for pole in (box.south, box.north) if abs(pole) == 90]
        return any_of([*tests, *(sql("place.lat = <<pole>>", pole=pole) for pole in poles)])

    def _bands(self) -> tuple[list[float], list[list[Point]]]:
        """Bands of latitude, each with a shorter outline that gives the same answers inside it.

        A position is then tested against dozens of a border's edges rather than thousands.
        """
        south, north = self.box.south, self.box.north
        climb = sum(abs(a[1] - b[1]) for a, b in pairwise(self.points)) / (north - south)
        # Every band keeps the edges that cross it, so a zigzag gains nothing from many bands.
        useful = len(self.points) / max(VERTICES_PER_BAND, climb)
        count = max(1, min(MOST_BANDS, int(useful)))
        floors = [south + (north - south) * band / count for band in range(count)]
        return floors, [self._outline(low, high) for low, high in pairwise([*floors, north])]

    def _outline(self, low: float, high: float) -> list[Point]:
        """Leaves out each vertex that lies, with both neighbours, on one side of the band."""
        points = self.points[:-1]
        sides = [(lat > high) - (lat < low) for _, lat in points]
        return [
            point
            for index, point in enumerate(points)
            if abs(sides[index - 1] + sides[index] + sides[(index + 1) % len(sides)]) < 3
        ]


def _unwrapped(positions: Sequence[Point]) -> list[Point]:
    """Edges go the short way round, except one from -180 to 180, which spans the map."""
    points, turns = [positions[0]], 0
    for (previous, _), (lon, lat) in pairwise(positions):
        if 180 < round(abs(lon - previous), 10) < 360:
            turns += 1 if lon < previous else -1
        points.append((lon + 360 * turns, lat))
    return points


def _closed_over_pole(points: list[Point]) -> list[Point]:
    """Joins the ends of a line that went round the globe to the pole that it surrounds."""
    lap = 360 * round((points[-1][0] - points[0][0]) / 360)
    pole = math.copysign(90, points[0][1])
    if abs(lap) > 360 or any(abs(pole - lat) > 90 - POLAR_LATITUDE for _, lat in points):
        raise ValueError(
            "This ring goes round the globe, since an edge takes the short way between its ends. "
            "Add a position in the middle of each edge that spans more than 180° of longitude. "
            f"A ring around a pole goes round once, beyond latitude {POLAR_LATITUDE}."
        )
    # From the vertex nearest the pole, the way there crosses no edge.
    start = max(range(len(points)), key=lambda index: abs(points[index][1]))
    line = points[start:] + [(lon + lap, lat) for lon, lat in points[1 : start + 1]]
    return [*line, (line[-1][0], pole), (line[0][0], pole), line[0]]


def _in_line(points: list[Point]) -> bool:
    steps = [(lon - points[0][0], lat - points[0][1]) for lon, lat in points]
    east, north = max(steps, key=lambda step: math.hypot(*step))
    return all(east * y == north * x for x, y in steps)


def _polygon(points: list[Point]) -> str:
    return "(" + ",".join(f"({lon * SCALE!r},{lat * SCALE!r})" for lon, lat in points) + ")"
