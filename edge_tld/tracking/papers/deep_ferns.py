"""Ferns of any depth. Kalal's have thirteen comparisons, and so too many leaves to look up in registers."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.detect.ferns import MARGIN, Ferns, places_compared
from edge_tld.tracking.detect.windows import BLOCK
from edge_tld.tracking.kernel import Bytes3, Floats, Floats2, Ints3, Shorts2, f32, flat, index, kernel, scratch
from edge_tld.tracking.lanes import load, splat, store, where


class DeepFerns(Ferns):
    def add_scores(self, tile: np.ndarray, scores: np.ndarray) -> None:
        add_fern_scores(codes_of(tile, self.pairs, len(scores)), self.leaves, scores)


def codes_of(tile: np.ndarray, pairs: np.ndarray, count: int) -> np.ndarray:
    """The leaf that each fern reaches for the first `count` windows, and junk for a few more."""
    codes = np.empty(
        (len(pairs), -(-count // BLOCK) * BLOCK | 1), np.int16
    )  # rows a power of two apart evict each other
    encode_windows(tile, pairs, codes)
    return codes


@kernel
def encode_windows(tile: Bytes3, pairs: Ints3, codes: Shorts2) -> None:
    pixels, size, bits = flat(tile), tile.size + BLOCK, pairs.shape[1]
    levels, places = scratch(size, np.int16), scratch((bits, 2), np.int64)
    for pixel in range(len(pixels)):
        levels[pixel] = pixels[pixel]
    for fern in range(len(pairs)):
        for bit in range(bits):
            places[bit, 0], places[bit, 1] = places_compared(pairs, fern, bit, tile.shape[1], tile.shape[2])
        for window in range(0, codes.shape[1] - 1, BLOCK):
            leaf = splat(np.int16(0), BLOCK)
            for bit in range(bits):
                gap = load(levels, places[bit, 0] + window, BLOCK) - load(levels, places[bit, 1] + window, BLOCK)
                leaf = leaf + leaf + where(gap > MARGIN, splat(np.int16(1), BLOCK), 0)
            store(codes[fern], window, leaf)


@kernel
def add_fern_scores(codes: Shorts2, leaves: Floats2, scores: Floats) -> None:
    """Add the ferns' mean to the score of each window that is still in the running (not below -1)."""
    share = f32(1) / f32(len(leaves))
    survivors, count = scratch(len(scores), np.uint16), 0
    for window in range(len(scores)):
        survivors[index(count)] = window
        count += scores[window] >= f32(-1)
    for fern in range(0, len(leaves) - 3, 4):  # a few at a time, so that their leaves stay in the cache
        for window in survivors[:count]:
            total = f32(0)
            for one in range(4):
                total += leaves[index(fern + one), np.uint16(codes[index(fern + one), window])]
            scores[window] += total * share
    for fern in range(len(leaves) - len(leaves) % 4, len(leaves)):
        for window in survivors[:count]:
            scores[window] += leaves[index(fern), np.uint16(codes[index(fern), window])] * share
