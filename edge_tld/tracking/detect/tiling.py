"""Cutting an area into tiles of windows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.detect.scanner import TILE_PIXELS, Scanner, Tile

WIDEST = 128  # pixels of a tile


def cover(scanner: Scanner, area: Pose, window: Pose, pixels: int = TILE_PIXELS) -> Iterator[Tile]:
    """Tiles of at most `pixels`, for every window of this size that lies inside the area, nearest `window` first.

    The area must have the window's angle.
    """
    spare_x, spare_y = area.w / window.w - 1, area.h / window.h - 1
    across, down = math.floor(spare_x * scanner.columns) + 1, math.floor(spare_y * scanner.rows) + 1
    if across < 1 or down < 1:
        return
    extra_x, extra_y = scanner.columns + 2 * scanner.rim - 1, scanner.rows + 2 * scanner.rim - 1
    columns = math.ceil(across / (min(WIDEST, math.isqrt(2 * pixels)) - extra_x))
    tile_across = math.ceil(across / columns)
    rows = math.ceil(down / (pixels // (tile_across + extra_x) - extra_y))
    tile_down = math.ceil(down / rows)
    centred = window.at(area.x, area.y)
    home_x, home_y = centred.offset_to(window.x, window.y)
    home_column = min(max(int((home_x + spare_x / 2) * scanner.columns / tile_across), 0), columns - 1)
    home_row = min(max(int((home_y + spare_y / 2) * scanner.rows / tile_down), 0), rows - 1)
    for column, row in _rings(home_column, home_row, columns, rows):
        left, top = column * tile_across, row * tile_down
        if left < across and top < down:
            first = centred.adjusted(left / scanner.columns - spare_x / 2, top / scanner.rows - spare_y / 2)
            yield make(Tile, (first, min(tile_across, across - left), min(tile_down, down - top)))


def _rings(column: int, row: int, columns: int, rows: int) -> Iterator[tuple[int, int]]:
    """Every cell of a grid, in widening rings around one of them."""
    yield column, row
    for radius in range(1, max(columns, rows)):
        sides = [side for side in (column - radius, column + radius) if 0 <= side < columns]
        ends = [end for end in (row - radius, row + radius) if 0 <= end < rows]
        yield from itertools.product(sides, range(max(row - radius + 1, 0), min(row + radius, rows)))
        yield from itertools.product(range(max(column - radius, 0), min(column + radius + 1, columns)), ends)
