"""Small steps that several kernels take on a flattened plane."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import f32, helper, index


@helper
def halve(pixels: np.ndarray, columns: int, cells: np.ndarray) -> None:
    """The mean of each 2 by 2 pixels. A row has `columns` cells."""
    pairs = np.empty(2 * len(cells), np.float32)
    for pair in range(len(pairs)):
        pairs[pair] = f32(pixels[2 * pair]) + f32(pixels[2 * pair + 1])
    for start in range(0, len(cells), columns):
        for column in range(columns):
            upper = index(2 * start + column)
            cells[index(start + column)] = (pairs[upper] + pairs[upper + index(columns)]) * f32(0.25)


@helper
def mean_of(values: np.ndarray) -> float:
    total = f32(0)
    for item in range(len(values)):
        total += values[item]
    return total / f32(len(values))


@helper
def centre(values: np.ndarray) -> float:
    """Take their mean from the values, and return their variance."""
    mean, squares = mean_of(values), f32(0)
    for item in range(len(values)):
        values[item] -= mean
        squares += values[item] * values[item]
    return squares / f32(len(values))
