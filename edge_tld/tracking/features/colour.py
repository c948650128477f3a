"""How likely each colour is to be the target's, from histograms of it and of its surroundings, as in Staple."""

from __future__ import annotations

from typing import Any

import numpy as np

from edge_tld.tracking.kernel import Bytes3, Floats, Floats2, Shorts, Shorts2, f32, flat, helper, index, kernel, scratch

BINS = 16**3
SURROUND = 0.55  # how far the background reaches beyond the box, in box sides
RARE = 1e-4  # a colour with less than this share of both histograms says nothing
UNSEEN = 0.62  # the likelihood of such a colour


class ColourModel:
    def __init__(self) -> None:
        self._histograms = np.zeros((2, BINS), np.float32)
        self.likelihood = np.full(BINS, UNSEEN, np.float32)

    def learn(self, bins: np.ndarray, x: float, y: float, w: float, h: float, rate: float) -> None:
        """The target is centred on (x, y) of a patch of colours' bins."""
        learn_colours(bins, x, y, w, h, rate, self._histograms, self.likelihood)

    def likeness(self, bins: np.ndarray, x: float, y: float, w: float, h: float) -> float:
        """The Bhattacharyya coefficient of the target's colours and those of a box in the patch."""
        return compare_colours(bins, x, y, w, h, self._histograms)

    def memory(self) -> dict[str, np.ndarray]:
        return {"histograms": self._histograms, "likelihood": self.likelihood}


@helper
def _chroma_level(value: Any) -> Any:
    """Sixteen steps around grey, which is where nearly all natural colours lie."""
    return np.uint8(min(max(value, np.uint8(60)), np.uint8(187)) - 60) >> 3


def colour_bins(patch: np.ndarray) -> np.ndarray:
    bins = np.empty(patch.shape[1:], np.int16)
    bin_colours(patch, bins)
    return bins


@kernel
def bin_colours(patch: Bytes3, bins: Shorts2) -> None:
    """Of planes of Y, Cb and Cr."""
    ys, cbs, crs, entries = flat(patch[0]), flat(patch[1]), flat(patch[2]), flat(bins)
    for pixel in range(len(entries)):
        entries[pixel] = np.int16(ys[pixel]) >> 4 << 8 | _chroma_level(cbs[pixel]) << 4 | _chroma_level(crs[pixel])


@kernel
def rate_colours(bins: Shorts2, likelihood: Floats, ratings: Floats) -> None:
    """Each pixel's likelihood, row after row."""
    entries = flat(bins)
    for pixel in range(len(entries)):
        ratings[pixel] = likelihood[np.uint16(entries[pixel])]


@helper
def _span(centre: float, reach: float, length: int) -> tuple[int, int]:
    """The pixels whose centres are within reach, and inside the patch."""
    return max(int(centre - reach + f32(0.5)), 0), min(max(int(centre + reach + f32(0.5)), 0), length)


@kernel
def weigh_box(
    bins: Shorts2, x: float, y: float, w: float, h: float, entries: Shorts, weights: Floats
) -> tuple[int, float]:
    """List the bins of a box's pixels and their weights, its middle counting most. Return their count and total."""
    half_w, half_h, count, total = w * f32(0.5), h * f32(0.5), 0, f32(1e-6)
    (top, bottom), (left, right) = _span(y, half_h, bins.shape[0]), _span(x, half_w, bins.shape[1])
    for row in range(top, bottom):
        for column in range(left, right):
            across, down = (f32(column) + f32(0.5) - x) / half_w, (f32(row) + f32(0.5) - y) / half_h
            weight = max(f32(1) - f32(0.8) * (across * across + down * down), f32(0))
            entries[index(count)], weights[index(count)] = bins[index(row), index(column)], weight
            count, total = count + 1, total + weight
    return count, total


@kernel
def compare_colours(bins: Shorts2, x: float, y: float, w: float, h: float, histograms: Floats2) -> float:
    """A box has few of the colours, and only their bins are touched."""
    entries, weights, counts = scratch(bins.size, np.int16), scratch(bins.size, np.float32), scratch(BINS, np.float32)
    (count, total), shared = weigh_box(bins, x, y, w, h, entries, weights), f32(0)
    for pixel in range(count):
        counts[np.uint16(entries[pixel])] = 0
    for pixel in range(count):
        counts[np.uint16(entries[pixel])] += weights[pixel]
    for pixel in range(count):
        entry = np.uint16(entries[pixel])
        shared, counts[entry] = shared + np.sqrt(counts[entry] * histograms[0, entry]), 0
    return shared / np.sqrt(total)


@kernel
def learn_colours(
    bins: Shorts2, x: float, y: float, w: float, h: float, rate: float, histograms: Floats2, likelihood: Floats
) -> None:
    """Blend in the colours of a box, and those of the margin around it."""
    shares, target, other = flat(histograms), histograms[0], histograms[1]
    for entry in range(len(shares)):  # the floor keeps fading colours from becoming denormal numbers, which are slow
        shares[entry] = max((f32(1) - rate) * shares[entry], f32(1e-12))
    entries, weights = scratch(bins.size, np.int16), scratch(bins.size, np.float32)
    count, total = weigh_box(bins, x, y, w, h, entries, weights)
    for pixel in range(count):
        target[np.uint16(entries[pixel])] += rate / total * weights[pixel]
    half_w, half_h, margin = w * f32(0.5), h * f32(0.5), f32(SURROUND) * np.sqrt(w * h)
    (top, bottom), (left, right) = _span(y, half_h, bins.shape[0]), _span(x, half_w, bins.shape[1])
    first_row, last_row = _span(y, half_h + margin, bins.shape[0])
    first_column, last_column = _span(x, half_w + margin, bins.shape[1])
    share = rate / f32(max(max(last_row - first_row, 0) * max(last_column - first_column, 0) - count, 1))
    for row in range(first_row, last_row):
        for column in range(first_column, last_column):
            if not (top <= row < bottom and left <= column < right):
                other[np.uint16(bins[index(row), index(column)])] += share
    for entry in range(BINS):
        likelihood[entry] = (target[entry] + f32(RARE * UNSEEN)) / (target[entry] + other[entry] + f32(RARE))
