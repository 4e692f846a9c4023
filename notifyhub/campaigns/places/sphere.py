"""Coordinates and distances on a spherical Earth."""

import math
from dataclasses import dataclass

EARTH_RADIUS_M = 6_371_008.8
# A hundredth of a millimetre. Smaller differences could underflow, which PostgreSQL refuses.
DECIMALS = 10


def latitude(value: object) -> float:
    return _degrees(value, "latitude", 90)


def longitude(value: object) -> float:
    return _degrees(value, "longitude", 180)


def _degrees(value: object, name: str, limit: int) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= limit:
        raise ValueError(f"A {name} is a number from -{limit} to {limit}.")
    return round(float(value), DECIMALS)


@dataclass(frozen=True)
class Box:
    """West is never above east: across the antimeridian, one of them lies beyond ±180."""

    west: float
    south: float
    east: float
    north: float

    def meets(self, other: "Box") -> bool:
        if self.north < other.south or other.north < self.south:
            return False
        ahead = (other.west - self.west) % 360
        return ahead <= self.east - self.west or 360 - ahead <= other.east - other.west


@dataclass(frozen=True)
class Cap:
    """All points within an angle, in radians, of a centre."""

    lat: float
    lon: float
    angle: float

    def angle_to(self, lat: float, lon: float) -> float:
        here, there = math.radians(self.lat), math.radians(lat)
        across = math.sin(math.radians(lon - self.lon) / 2) ** 2
        haversine = math.sin((there - here) / 2) ** 2 + math.cos(here) * math.cos(there) * across
        return 2 * math.asin(min(1, math.sqrt(haversine)))

    def box(self) -> Box:
        reach = math.degrees(self.angle)
        south, north = self.lat - reach, self.lat + reach
        if south <= -90 or north >= 90:
            return Box(-180, south, 180, north)
        sine = math.sin(self.angle) / math.cos(math.radians(self.lat))
        width = math.degrees(math.asin(min(1, sine)))
        return Box(self.lon - width, south, self.lon + width, north)
