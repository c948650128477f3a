"""Small steps that several kernels take on a flattened plane."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Floats, f32, helper, kernel
from edge_tld.tracking.lanes import LANES, load, pair_sums, store


@helper
def halve(pixels: np.ndarray, columns: int, cells: np.ndarray) -> None:
    """The mean of each 2 by 2 pixels. A row has `columns` cells, which must be eight or more."""
    for start in range(0, cells.size, columns):
        for wanted in range(0, columns, LANES):
            column = min(wanted, columns - LANES)
            upper, lower = 4 * start + 2 * column, 4 * start + 2 * (columns + column)
            left = load(pixels, upper).astype(np.float32) + load(pixels, lower).astype(np.float32)
            right = load(pixels, upper + LANES).astype(np.float32) + load(pixels, lower + LANES).astype(np.float32)
            store(cells, start + column, pair_sums(left, right) * f32(0.25))


@kernel
def centre(values: Floats) -> tuple[float, float]:
    """Take their mean from the values. Return it, and their variance."""
    total = squares = f32(0)
    for item in range(len(values)):
        total += values[item]
    mean = total / f32(len(values))
    for item in range(len(values)):
        values[item] -= mean
        squares += values[item] * values[item]
    return mean, squares / f32(len(values))
