"""Scores for every window of a tile from sums over it: the variance stage, colour contrast, and the best places.

Windows are numbered by their top left pixel, so each loop runs flat over the whole tile. Scores come in
whole blocks, so a few at the end belong to no window.
"""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.features.colour import bin_colours, rate_colours
from edge_tld.tracking.kernel import Bytes2, Bytes3, Floats, Ints, f32, flat, helper, index, kernel, scratch
from edge_tld.tracking.lanes import LANES, Lanes, greatest, load, maximum, running_sums, splat, store, where

BLOCK = 32  # windows
REJECTED = -9.0
MIDDLE_WEIGHT, WHOLE_WEIGHT = 0.62, -0.32  # of colour likelihood, beside the ferns' mean
_CERTAIN = 2**20  # a likelihood of one, as a whole number


@kernel
def integrate(sums: Ints, stride: int) -> None:
    """Make an integral image of the values that follow the first row and one more item. A row has eight or more.

    Sums run on from row to row, and overflow. Both cancel in the differences that give a window's sum.
    """
    for item in range(stride + 1):
        sums[item] = 0
    across = splat(np.int32(0))
    for item in range(stride + 1, len(sums) - LANES + 1, LANES):
        across = running_sums(load(sums, item), across)
        store(sums, item, across + load(sums, item - stride))


@helper
def _sums_for(pixels: np.ndarray) -> int:
    return pixels.size + pixels.shape[1] + 1 + BLOCK + LANES


@helper
def _means(sums: np.ndarray, first: int, stride: int, rows: int, columns: int) -> Lanes:
    """Of eight neighbouring windows."""
    below = first + rows * stride
    inside = load(sums, below + columns) - load(sums, below) - load(sums, first + columns) + load(sums, first)
    return inside.astype(np.float32) * (f32(1) / f32(rows * columns))


@kernel
def reject_flat(grey: Bytes2, rim: int, rows: int, columns: int, least: float, scores: Floats) -> None:
    """The variance stage: it starts each window's score at zero, or rejects it."""
    pixels, stride = flat(grey), grey.shape[1]
    levels, squares = scratch(_sums_for(grey), np.int32), scratch(_sums_for(grey), np.int32)
    for pixel in range(len(pixels)):
        level = np.int32(pixels[pixel])
        levels[index(stride + 1 + pixel)], squares[index(stride + 1 + pixel)] = level, level * level
    integrate(levels, stride)
    integrate(squares, stride)
    for window in range(0, len(scores), LANES):
        first = window + rim * (stride + 1)
        mean = _means(levels, first, stride, rows, columns)
        varied = maximum(_means(squares, first, stride, rows, columns) - mean * mean, f32(0)) >= least
        store(scores, window, where(varied, splat(f32(0)), f32(REJECTED)))


@kernel
def add_colour_contrast(planes: Bytes3, likelihood: Floats, rim: int, rows: int, columns: int, scores: Floats) -> None:
    """Favour windows whose middle has more of the target's colours than their rim."""
    bins, stride = scratch(planes[0].shape, np.int16), planes.shape[2]
    ratings, sums = scratch(bins.size, np.float32), scratch(_sums_for(bins), np.int32)
    bin_colours(planes, bins)
    rate_colours(bins, likelihood, ratings)
    for pixel in range(len(ratings)):
        sums[index(stride + 1 + pixel)] = np.int32(ratings[pixel] * f32(_CERTAIN))
    integrate(sums, stride)
    for window in range(0, len(scores), LANES):
        middle = _means(sums, window + (rim + 1) * (stride + 1), stride, rows - 2, columns - 2)
        whole = _means(sums, window, stride, rows + 2 * rim, columns + 2 * rim)
        contrast = f32(MIDDLE_WEIGHT / _CERTAIN) * middle + f32(WHOLE_WEIGHT / _CERTAIN) * whole
        store(scores, window, load(scores, window) + contrast)


@kernel
def best_windows(scores: Floats, stride: int, across: int, down: int, apart: int, least: float, places: Ints) -> int:
    """Fill `places` with the best windows over `least`, best first and `apart` steps from any better; count them."""
    count = 0
    for block in range(0, len(scores), LANES):
        if greatest(load(scores, block)) <= least:
            continue
        for window in range(block, block + LANES):
            score = scores[index(window)]
            if score <= least:
                continue
            row, column = divmod(np.uint32(window), np.uint32(stride))
            if row >= down or column >= across:
                continue
            kept, beaten = 0, False
            for rank in range(count):
                other = places[rank]
                other_row, other_column = divmod(np.uint32(other), np.uint32(stride))
                near = (
                    abs(np.int64(row) - np.int64(other_row)) < apart
                    and abs(np.int64(column) - np.int64(other_column)) < apart
                )
                beaten = beaten or bool(near and scores[other] >= score)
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
