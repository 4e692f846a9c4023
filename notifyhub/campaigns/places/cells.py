"""H3 cells as an index: a few ranges of cell numbers that hold every position in an area."""

from collections.abc import Callable
from itertools import pairwise

from h3.api import basic_int as h3

from notifyhub.campaigns.places.sphere import Cap

RESOLUTION = 11  # edges of about 30 m
# Children stick out of their parent. Each generation's centres move at most √(3/7) of an edge
# and edges shrink by √7, which sums to 1.06 edges; the rest allows for H3's distortion.
OVERHANG = 1.2
MOST_CELLS = 150
MOST_RANGES = 32


def cell_of(lat: float, lon: float) -> int:
    return int(h3.latlng_to_cell(lat, lon, RESOLUTION))


def reach_of(cell: int) -> Cap:
    """A cap that holds all descendants of the cell."""
    lat, lon = h3.cell_to_latlng(cell)
    centre = Cap(lat, lon, 0)
    corner = max(centre.angle_to(*vertex) for vertex in h3.cell_to_boundary(cell))
    return Cap(lat, lon, corner * OVERHANG)


def covering_ranges(may_meet: Callable[[Cap], bool]) -> list[tuple[int, int]]:
    """Descends from the coarsest cells, keeping those whose descendants may meet the area."""
    cells = [cell for cell in h3.get_res0_cells() if may_meet(reach_of(cell))]
    for _ in range(RESOLUTION):
        children = (child for cell in cells for child in h3.cell_to_children(cell))
        finer = [child for child in children if may_meet(reach_of(child))]
        if len(finer) > MOST_CELLS:
            break
        cells = finer
    return _merged(sorted(map(_descendants, cells)))


def _descendants(cell: int) -> tuple[int, int]:
    """A cell's number ends in three bits for each resolution to 15; a centre child's are zero."""
    first = h3.cell_to_center_child(cell, RESOLUTION)
    return first, first | ((1 << 3 * (15 - h3.get_resolution(cell))) - 1)


def _merged(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Closes all gaps but the widest, since each range costs a comparison for every row."""
    gaps = [(before[1], after[0]) for before, after in pairwise(ranges)]
    widest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[: MOST_RANGES - 1])
    starts = [ranges[0][0], *(start for _, start in widest)]
    ends = [*(end for end, _ in widest), ranges[-1][1]]
    return list(zip(starts, ends, strict=True))
