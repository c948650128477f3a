"""How likely each colour is to be the target's, from histograms of the target and of its surroundings."""

from __future__ import annotations

from typing import Any

import numpy as np

from edge_tld.tracking.kernel import Bytes3, Floats, Floats2, Ints2, f32, helper, index, kernel

BINS = 16**3
RATE = 0.11
SURROUND = 0.55  # how far the background reaches beyond the box, in box sides
RARE = 1e-4  # a colour with less than this share of both histograms says nothing
UNSEEN = 0.62  # the likelihood of such a colour


class ColourModel:
    def __init__(self) -> None:
        self._histograms = np.zeros((2, BINS), np.float32)
        self.likelihood = np.full(BINS, UNSEEN, np.float32)

    def learn(self, bins: np.ndarray, x: float, y: float, w: float, h: float) -> None:
        """The target is centred on (x, y) of the patch whose colours are in `bins`."""
        learn_colours(bins, x, y, w, h, self._histograms, self.likelihood)

    def memory(self) -> dict[str, np.ndarray]:
        return {"histograms": self._histograms, "likelihood": self.likelihood}


@helper
def _chroma_level(value: Any) -> Any:
    """Sixteen steps around grey, which is where nearly all natural colours lie."""
    return np.uint8(min(max(value, np.uint8(60)), np.uint8(187)) - 60) >> 3


@kernel
def rate_colours(patch: Bytes3, likelihood: Floats, bins: Ints2, ratings: Floats2) -> None:
    """Each pixel's histogram bin, and that bin's likelihood."""
    planes, flat_bins, flat_ratings = patch.reshape(3, -1), bins.reshape(-1), ratings.reshape(-1)
    for pixel in range(len(flat_bins)):
        brightness = np.int32(planes[0, pixel]) >> 4
        flat_bins[pixel] = brightness << 8 | _chroma_level(planes[1, pixel]) << 4 | _chroma_level(planes[2, pixel])
    for pixel in range(len(flat_bins)):
        flat_ratings[pixel] = likelihood[np.uint32(flat_bins[pixel])]


@helper
def _span(centre: float, reach: float, length: int) -> tuple[int, int]:
    """The pixels whose centres are within reach, and inside the patch."""
    return max(int(centre - reach + f32(0.5)), 0), min(max(int(centre + reach + f32(0.5)), 0), length)


@kernel
def learn_colours(bins: Ints2, x: float, y: float, w: float, h: float, histograms: Floats2, likelihood: Floats) -> None:
    """Blend in the colours of a box, its middle counting most, and those of the margin around it."""
    half_w, half_h, margin = w * f32(0.5), h * f32(0.5), f32(SURROUND) * np.sqrt(w * h)
    (top, bottom), (left, right) = _span(y, half_h, bins.shape[0]), _span(x, half_w, bins.shape[1])
    first_row, last_row = _span(y, half_h + margin, bins.shape[0])
    first_column, last_column = _span(x, half_w + margin, bins.shape[1])
    counts = np.zeros((2, BINS), np.float32)
    inside = outside = f32(1e-6)
    for row in range(first_row, last_row):
        for column in range(first_column, last_column):
            colour = index(bins[index(row), index(column)])
            if top <= row < bottom and left <= column < right:
                across, down = (f32(column) + f32(0.5) - x) / half_w, (f32(row) + f32(0.5) - y) / half_h
                weight = max(f32(1) - f32(0.8) * (across * across + down * down), f32(0))
                counts[0, colour] += weight
                inside += weight
            else:
                counts[1, colour] += f32(1)
                outside += f32(1)
    rate = f32(RATE) if histograms[0, 0] > f32(0) else f32(1)  # no bin is zero after the first lesson
    for entry in range(BINS):
        # The floor keeps fading colours from becoming denormal numbers, which are slow.
        target = max((f32(1) - rate) * histograms[0, entry] + rate / inside * counts[0, entry], f32(1e-12))
        other = max((f32(1) - rate) * histograms[1, entry] + rate / outside * counts[1, entry], f32(1e-12))
        histograms[0, entry], histograms[1, entry] = target, other
        likelihood[entry] = (target + f32(RARE * UNSEEN)) / (target + other + f32(RARE))
