"""Sums over every window of a tile, the variance stage that rests on them, and the best windows' places."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Bytes2, Floats, Floats2, Ints, f32, index, kernel

REJECTED = -9.0


@kernel
def window_sums(plane: Floats2, start: int, rows: int, columns: int, scratch: Floats, sums: Floats) -> None:
    """Sum `rows` by `columns` pixels for each window, beginning `start` pixels after the window's first."""
    pixels, stride, reach = plane.reshape(-1), plane.shape[1], len(sums) + columns - 1
    scratch[:reach] = 0
    for row in range(rows):
        for pixel in range(reach):
            scratch[pixel] += pixels[index(start + row * stride + pixel)]
    sums[:] = 0
    for column in range(columns):
        for window in range(len(sums)):
            sums[window] += scratch[index(window + column)]


@kernel
def split_grey(grey: Floats2, levels: Bytes2, squares: Floats2) -> None:
    source, flat_levels, flat_squares = grey.reshape(-1), levels.reshape(-1), squares.reshape(-1)
    for pixel in range(len(source)):
        flat_levels[pixel] = np.int32(source[pixel] + f32(0.5))
        flat_squares[pixel] = source[pixel] * source[pixel]


@kernel
def variance(grey: Floats2, rim: int) -> float:
    """Of one window, inside its rim."""
    count = total = squares = f32(0)
    for row in range(rim, grey.shape[0] - rim):
        for column in range(rim, grey.shape[1] - rim):
            level = grey[row, column]
            count, total, squares = count + f32(1), total + level, squares + level * level
    return max(squares / count - (total / count) * (total / count), f32(0))


@kernel
def reject_flat(sums: Floats, squares: Floats, area: float, least: float, scores: Floats) -> None:
    """The variance stage: it starts each window's score at zero, or rejects it."""
    for window in range(len(scores)):
        mean = sums[window] / area
        scores[window] = f32(0) if squares[window] / area - mean * mean >= least else f32(REJECTED)


@kernel
def contrast(inner: Floats, outer: Floats, inner_weight: float, outer_weight: float, scores: Floats) -> None:
    for window in range(len(scores)):
        scores[window] += inner_weight * inner[window] - outer_weight * outer[window]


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
                near = row - other // stride < apart and abs(window - row * stride - other % stride) < apart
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
