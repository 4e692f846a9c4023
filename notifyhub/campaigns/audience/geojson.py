"""Reading polygons from GeoJSON. Members that say nothing about shape are ignored."""

from collections.abc import Iterator
from typing import Any

from notifyhub.campaigns.audience.problems import InvalidAudience, Problems
from notifyhub.campaigns.places.areas import Polygon, Polygons
from notifyhub.campaigns.places.rings import Point, Ring
from notifyhub.campaigns.places.sphere import latitude, longitude

MOST_VERTICES = 20_000
MOST_RINGS = 250

SHAPES = ("Polygon", "MultiPolygon")
GEOMETRIES = (*SHAPES, "GeometryCollection")
ANYTHING = (*GEOMETRIES, "Feature", "FeatureCollection")


def read_geojson(problems: Problems, path: str, value: object) -> Polygons:
    return Polygons(tuple(_Reader(problems, path).polygons(path, value, ANYTHING)))


class _Reader:
    def __init__(self, problems: Problems, root: str) -> None:
        self.problems = problems
        self.root = root
        self.rings = self.vertices = 0

    def polygons(self, path: str, value: object, types: tuple[str, ...]) -> list[Polygon]:
        if not isinstance(value, dict):
            self.problems.add(path, f"Give a GeoJSON object: {', '.join(types)}.")
            return []
        if (kind := value.get("type")) not in types:
            advice = " For a circle around a point, use near." if kind == "Point" else ""
            self.problems.add(f"{path}.type", f"Use one of {', '.join(types)}.{advice}")
            return []
        if kind == "Feature":
            return self.polygons(f"{path}.geometry", value.get("geometry"), GEOMETRIES)
        if kind == "FeatureCollection":
            return self._collection(f"{path}.features", value.get("features"), ("Feature",))
        if kind == "GeometryCollection":
            return self._collection(f"{path}.geometries", value.get("geometries"), SHAPES)
        path, coordinates = f"{path}.coordinates", value.get("coordinates")
        if kind == "Polygon":
            return self._polygon(path, coordinates)
        parts = self._items(path, coordinates, 1, "polygon")
        return [polygon for at, part in parts for polygon in self._polygon(at, part)]

    def _collection(self, path: str, value: object, types: tuple[str, ...]) -> list[Polygon]:
        members = self._items(path, value, 1, "member")
        return [polygon for at, member in members for polygon in self.polygons(at, member, types)]

    def _polygon(self, path: str, value: object) -> list[Polygon]:
        read = [self._ring(at, ring) for at, ring in self._items(path, value, 1, "ring")]
        rings = [ring for ring in read if ring]
        return [Polygon(rings[0], tuple(rings[1:]))] if rings else []

    def _ring(self, path: str, value: object) -> Ring | None:
        self.rings += 1
        self.vertices += len(value) if isinstance(value, list) else 0
        if self.rings > MOST_RINGS or self.vertices > MOST_VERTICES:
            limits = f"An area has at most {MOST_VERTICES:,} positions in {MOST_RINGS} rings."
            raise InvalidAudience(self.problems.errors | {self.root: f"{limits} Simplify it."})
        items = self._items(path, value, 4, "positions")
        points = [self.problems.read(at, _position, item) for at, item in items]
        if not points or None in points:
            return None
        return self.problems.read(path, Ring.through, points)

    def _items(self, path: str, value: object, fewest: int, noun: str) -> Iterator[tuple[str, Any]]:
        if isinstance(value, list) and len(value) >= fewest:
            yield from ((f"{path}.{index}", item) for index, item in enumerate(value))
        else:
            self.problems.add(path, f"Give a list of at least {fewest} {noun}.")


def _position(value: object) -> Point:
    if not isinstance(value, list) or not 2 <= len(value) <= 4:
        raise ValueError("A position is [longitude, latitude].")
    try:
        return longitude(value[0]), latitude(value[1])
    except ValueError as error:
        raise ValueError(f"{error} A position is [longitude, latitude].") from None
