"""Parts of the globe. Each gives an exact SQL test of the position called `place`."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from notifyhub.campaigns.places.cells import covering_ranges
from notifyhub.campaigns.places.rings import Ring
from notifyhub.campaigns.places.sphere import EARTH_RADIUS_M, Cap
from notifyhub.campaigns.where_clauses import Sql, all_of, any_of, definite, negated, sql

# The haversine formula, which keeps its precision at a metre.
IN_CIRCLE = """
    sin(radians(place.lat - <<lat>>) / 2) ^ 2
    + cos(radians(place.lat)) * cos(radians(<<lat>>)) * sin(radians(place.lon - <<lon>>) / 2) ^ 2
    <= <<haversine>>
"""


class Area(ABC):
    @abstractmethod
    def may_meet(self, cap: Cap) -> bool:
        """Never false for a cap that shares a point with the area."""

    @abstractmethod
    def holds(self) -> Sql: ...

    @cached_property
    def test(self) -> Sql:
        """Cells find the candidates and tell the planner how many; geometry decides."""
        cells = any_of(
            sql("place.cell BETWEEN <<first>> AND <<last>>", first=first, last=last)
            for first, last in covering_ranges(self.may_meet)
        )
        return all_of([cells, definite(self.holds())])


@dataclass(frozen=True)
class Circle(Area):
    lat: float
    lon: float
    radius_m: float

    def may_meet(self, cap: Cap) -> bool:
        return cap.angle_to(self.lat, self.lon) <= cap.angle + self.radius_m / EARTH_RADIUS_M

    def holds(self) -> Sql:
        angle = self.radius_m / EARTH_RADIUS_M
        if angle >= math.pi:
            return Sql("true")
        return sql(IN_CIRCLE, lat=self.lat, lon=self.lon, haversine=math.sin(angle / 2) ** 2)


@dataclass(frozen=True)
class Polygon:
    outline: Ring
    holes: tuple[Ring, ...]

    def holds(self) -> Sql:
        return all_of([self.outline.holds(), *(negated(hole.holds()) for hole in self.holes)])


@dataclass(frozen=True)
class Polygons(Area):
    parts: tuple[Polygon, ...]

    def may_meet(self, cap: Cap) -> bool:
        box = cap.box()
        return any(box.meets(part.outline.box) for part in self.parts)

    def holds(self) -> Sql:
        return any_of(part.holds() for part in self.parts)
