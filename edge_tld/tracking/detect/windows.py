"""Scores for every window of a tile from sums over it: the variance stage, colour contrast, and the best places.

Windows are numbered by their top left pixel, so each loop runs flat over the whole tile.
"""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Floats, Floats2, Ints, f32, helper, index, kernel, u32

REJECTED = -9.0


@helper
def _sum_taps(source: np.ndarray, start: int, stride: int, taps: int, count: int, sums: np.ndarray) -> None:
    """sums[i] is the sum of `taps` values of the source, `stride` apart, from start + i. Four are added a pass."""
    sums[:count] = 0
    for tap in range(0, taps - 3, 4):
        first = index(start + tap * stride)
        second, third, fourth = first + index(stride), first + index(2 * stride), first + index(3 * stride)
        for item in range(index(count)):
            sums[item] += source[first + item] + source[second + item] + source[third + item] + source[fourth + item]
    for tap in range(taps - taps % 4, taps):
        for item in range(count):
            sums[item] += source[index(start + tap * stride + item)]


@kernel
def window_sums(
    pixels: Floats, stride: int, inset: int, rows: int, columns: int, scratch: Floats, sums: Floats
) -> None:
    """Sum `rows` by `columns` pixels for each window, beginning `inset` pixels in from its top and left."""
    _sum_taps(pixels, inset * (stride + 1), stride, rows, len(sums) + columns - 1, scratch)
    _sum_taps(scratch, 0, 1, columns, len(sums), sums)


@kernel
def variance(grey: Floats2, rim: int) -> float:
    """Of one window, inside its rim."""
    count = total = squares = f32(0)
    for row in range(rim, grey.shape[0] - rim):
        for column in range(grey.shape[1] - 2 * rim):
            level = grey[row, index(rim + column)]
            count, total, squares = count + f32(1), total + level, squares + level * level
    return max(squares / count - (total / count) * (total / count), f32(0))


@kernel
def reject_flat(grey: Floats2, rim: int, rows: int, columns: int, least: float, work: Floats2, scores: Floats) -> None:
    """The variance stage: it starts each window's score at zero, or rejects it."""
    pixels, squares, sums = grey.reshape(-1), work[0], work[2, : len(scores)]
    for pixel in range(len(pixels)):
        squares[pixel] = pixels[pixel] * pixels[pixel]
    window_sums(pixels, grey.shape[1], rim, rows, columns, work[1], sums)
    window_sums(squares, grey.shape[1], rim, rows, columns, work[1], scores)
    share = f32(1) / f32(rows * columns)
    for window in range(len(scores)):
        mean = sums[window] * share
        scores[window] = f32(0) if scores[window] * share - mean * mean >= least else f32(REJECTED)


@kernel
def add_window_means(
    plane: Floats2, inset: int, rows: int, columns: int, weight: float, work: Floats2, scores: Floats
) -> None:
    sums = work[2, : len(scores)]
    window_sums(plane.reshape(-1), plane.shape[1], inset, rows, columns, work[1], sums)
    for window in range(len(scores)):
        scores[window] += weight / f32(rows * columns) * sums[window]


@kernel
def best_windows(scores: Floats, stride: int, across: int, apart: int, least: float, places: Ints) -> int:
    """Fill `places` with the best windows over `least`, best first and `apart` steps from any better; count them."""
    count = 0
    for row in range((len(scores) + stride - 1) // stride):
        for window in range(row * stride, row * stride + across):
            score = scores[index(window)]
            if score <= least:
                continue
            kept, beaten = 0, False
            for rank in range(count):
                other = places[rank]
                other_row, other_column = divmod(u32(other), u32(stride))
                near = row - other_row < apart and abs(window - row * stride - other_column) < apart
                beaten = beaten or (near and scores[other] >= score)
                if beaten or not near:
                    places[kept] = other
                    kept += 1
            if not beaten:
                rank = min(kept, len(places) - 1)
                while rank > 0 and scores[places[rank - 1]] < score:
                    places[rank] = places[rank - 1]
                    rank -= 1
                places[rank] = window
                count = min(kept + 1, len(places))
                if count == len(places):
                    least = scores[places[count - 1]]
    return count
