"""The peaks of a correlation's response, to a fraction of a cell."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Floats2, f32, flat, helper, index, kernel
from edge_tld.tracking.lanes import LANES, greatest, load, maximum


@helper
def _summit(before: float, peak: float, after: float) -> float:
    """Where a curve through three samples peaks: a Gaussian if all are well above zero, or else a parabola."""
    if min(before, after) > f32(0.02) * peak > f32(0):
        before, peak, after = np.log(before / peak), f32(0), np.log(after / peak)
    return (after - before) / (f32(2) * (f32(2) * peak - before - after) + f32(1e-9))


@kernel
def find_peak(response: Floats2) -> tuple[float, float, float]:
    """Column, row and height of the highest point of a cyclic response."""
    rows, columns = response.shape
    cells, best = flat(response), 0
    highest = load(cells, len(cells) - LANES)
    for cell in range(0, len(cells) - LANES, LANES):
        highest = maximum(highest, load(cells, cell))
    peak = greatest(highest)
    while best < len(cells) - 1 and cells[index(best)] < peak:
        best += 1
    row, column = best // columns, best % columns
    across = _summit(response[row, column - 1], peak, response[row, (column + 1) % columns])
    down = _summit(response[row - 1, column], peak, response[(row + 1) % rows, column])
    return f32(column) + across, f32(row) + down, peak
