"""The ensemble classifier: ferns of pixel comparisons, each leaf scoring p / (p + n)."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.detect.windows import BLOCK, REJECTED
from edge_tld.tracking.kernel import (
    Bytes3,
    Floats,
    Floats2,
    Floats3,
    Ints3,
    Shorts,
    f32,
    flat,
    helper,
    index,
    kernel,
    scratch,
)
from edge_tld.tracking.lanes import LANES, Lanes, greatest, load, shuffle, splat, store, where

MARGIN = 2  # grey levels by which a pixel must be the brighter, so that noise does not decide
BITS = 6  # comparisons in a fern, so that its leaves fill four shuffles
FULL_LEAF = 40.0  # a leaf with this many samples starts to forget the oldest


class Ferns:
    """`pairs` holds (plane, row, column, other row, other column) for each of the six comparisons of each fern."""

    def __init__(self, pairs: np.ndarray) -> None:
        self.pairs = pairs
        self._counts = np.zeros((2, len(pairs), 1 << pairs.shape[1]), np.float32)
        self.leaves = np.zeros(self._counts.shape[1:], np.float32)

    def add_scores(self, tile: np.ndarray, scores: np.ndarray) -> None:
        """Add the ferns' mean to the score of each window that has not been rejected."""
        add_shallow_scores(tile, self.pairs, self.leaves, scores)

    def learn(self, code: np.ndarray, positive: bool, threshold: float) -> None:
        """Count a window only if its score is on the wrong side of the threshold."""
        learn_mistake(code, positive, threshold, FULL_LEAF, self._counts, self.leaves)

    def memory(self) -> dict[str, np.ndarray]:
        return {"pairs": self.pairs, "counts": self._counts, "leaves": self.leaves}


def random_pairs(random: np.random.Generator, planes: list[list[int]], rows: int, columns: int) -> np.ndarray:
    """A comparison of two distinct pixels of a window, on each of the planes listed for each fern."""
    first = random.integers(rows * columns, size=np.shape(planes))
    second = (first + random.integers(1, rows * columns, size=first.shape)) % (rows * columns)
    return np.stack([np.array(planes), *np.divmod(first, columns), *np.divmod(second, columns)], -1).astype(np.int32)


@helper
def places_compared(pairs: np.ndarray, fern: int, bit: int, rows: int, columns: int) -> tuple[int, int]:
    """Where a comparison's two pixels lie in a tile's planes, for its first window."""
    pair = pairs[index(fern), index(bit)]
    return (pair[0] * rows + pair[1]) * columns + pair[2], (pair[0] * rows + pair[3]) * columns + pair[4]


@kernel
def encode_window(tile: Bytes3, pairs: Ints3, window: int, code: Shorts) -> None:
    """The leaf that each fern reaches for one window, which is numbered by its top left pixel."""
    pixels = flat(tile)
    for fern in range(len(pairs)):
        leaf = 0
        for bit in range(pairs.shape[1]):
            first, second = places_compared(pairs, fern, bit, tile.shape[1], tile.shape[2])
            leaf = 2 * leaf + (int(pixels[index(first + window)]) > int(pixels[index(second + window)]) + MARGIN)
        code[fern] = leaf


@helper
def _brighter(levels: np.ndarray, places: np.ndarray, bit: int, window: int) -> Lanes:
    return load(levels, places[bit, 0] + window, BLOCK) > load(levels, places[bit, 1] + window, BLOCK)


@kernel
def add_shallow_scores(tile: Bytes3, pairs: Ints3, leaves: Floats2, scores: Floats) -> None:
    """With its leaves rounded to bytes, a fern scores a block of windows at once."""
    pixels, size = flat(tile), tile.size + BLOCK
    levels = scratch(2 * size, np.int8)  # signed, as x86 compares them; then the same, raised by the margin
    for pixel in range(len(pixels)):
        level = np.int8(np.int16(pixels[pixel]) - 128)
        levels[pixel], levels[index(size + pixel)] = level, min(level, np.int8(127 - MARGIN)) + np.int8(MARGIN)
    places, tables = scratch((len(pairs), BITS, 2), np.int32), scratch(leaves.size, np.uint8)
    for item in range(len(pairs) * BITS):
        first, second = places_compared(pairs, item // BITS, item % BITS, tile.shape[1], tile.shape[2])
        flat(places)[2 * item], flat(places)[2 * item + 1] = first, size + second
    for leaf in range(0, leaves.size, LANES):
        store(tables, leaf, load(leaves, leaf) * f32(255) + f32(0.5))
    for window in range(0, len(scores), BLOCK):
        if greatest(load(scores, window, BLOCK)) < f32(REJECTED / 2):
            continue
        sums = splat(np.uint16(0), BLOCK)
        for fern in range(len(pairs)):
            own, at, last = places[fern], fern << BITS, splat(np.uint8(0), BLOCK)
            for bit in range(2, BITS):
                last = last | where(_brighter(levels, own, bit, window), splat(np.uint8(1 << BITS - 1 - bit), BLOCK), 0)
            upper, odd = _brighter(levels, own, 0, window), _brighter(levels, own, 1, window)
            low = where(odd, shuffle(load(tables, at + 16, 16), last), shuffle(load(tables, at, 16), last))
            high = where(odd, shuffle(load(tables, at + 48, 16), last), shuffle(load(tables, at + 32, 16), last))
            sums = sums + where(upper, high, low).astype(np.uint16)
        store(scores, window, load(scores, window, BLOCK) + sums.astype(np.float32) * (f32(1 / 255) / f32(len(pairs))))


@kernel
def learn_mistake(
    code: Shorts, positive: bool, threshold: float, full: float, counts: Floats3, leaves: Floats2
) -> None:
    total = f32(0)
    for fern in range(len(leaves)):
        total += leaves[fern, code[fern]]
    if (total <= threshold * f32(len(leaves))) == positive:
        for fern in range(len(leaves)):
            leaf = code[fern]
            counts[1 if positive else 0, fern, leaf] += f32(1)
            seen = counts[0, fern, leaf] + counts[1, fern, leaf]
            leaves[fern, leaf] = counts[1, fern, leaf] / seen
            for kind in range(2):
                counts[kind, fern, leaf] *= min(full / seen, f32(1))
