"""Uniform local binary patterns, with eight neighbours at a radius of one pixel."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Bytes2, Floats2, flat, index, kernel, scratch
from edge_tld.tracking.lanes import LANES, load, splat, store, where

PATTERNS = 59  # 58 uniform ones, and one label for all the rest
REGIONS = 4


def _label_table() -> np.ndarray:
    """The paper's equation 1: a pattern is uniform if its ring of bits changes at most twice."""
    uniform = np.array([(code ^ (code >> 1 | code << 7 & 255)).bit_count() <= 2 for code in range(256)])
    return np.where(uniform, uniform.cumsum() - 1, PATTERNS - 1).astype(np.uint8)


_LABELS = _label_table()
_RING = np.array([(1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2)])  # rows and columns, by bit


@kernel
def label_patterns(patch: Floats2, margin: float, labels: Bytes2) -> None:
    """Label every pixel but the patch's rim, eight or more to a row. A neighbour counts if it is `margin` brighter."""
    (rows, columns), stride = labels.shape, patch.shape[1]
    for row in range(rows):
        for wanted in range(0, columns, LANES):
            column = min(wanted, columns - LANES)
            at, codes = row * stride + column, splat(np.int32(0))
            level = load(patch, at + stride + 1) + margin
            for bit in range(8):
                brighter = load(patch, at + _RING[bit, 0] * stride + _RING[bit, 1]) >= level
                codes = codes | where(brighter, splat(np.int32(1 << bit)), 0)
            store(labels, row * columns + column, codes)
    items = flat(labels)
    for pixel in range(len(items)):
        items[pixel] = _LABELS[items[pixel]]


@kernel
def count_patterns(labels: Bytes2, histograms: Floats2) -> None:
    """A histogram of counts for each quarter of the labels."""
    rows, columns, counts = labels.shape[0] // 2, labels.shape[1] // 2, scratch(REGIONS * PATTERNS, np.int32)
    for entry in range(len(counts)):
        counts[entry] = 0
    for row in range(rows):
        for column in range(columns):
            for region in range(REGIONS):
                label = labels[index(row + region // 2 * rows), index(column + region % 2 * columns)]
                counts[index(region * PATTERNS) + label] += 1
    for entry in range(len(counts)):
        flat(histograms)[entry] = counts[entry]
