"""How likely each colour is to be the target's, from histograms of the target and of its surroundings."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Bytes3, Floats, Floats2, Ints2, f32, helper, index, kernel

BINS = 16**3
RATE = 0.087
SURROUND = 0.52  # how far the background reaches beyond the box, in box sides
RARE = 1e-4  # a colour with less than this share of both histograms says nothing
UNSEEN = 0.67  # the likelihood of such a colour


class ColourModel:
    def __init__(self) -> None:
        self._histograms = np.zeros((2, BINS), np.float32)
        self.likelihood = np.full(BINS, UNSEEN, np.float32)

    def learn(self, bins: np.ndarray, x: float, y: float, w: float, h: float, rate: float) -> None:
        """The target is centred on (x, y) of the patch whose colours are in `bins`."""
        learn_colours(
            bins, x, y, w, h, SURROUND * (w * h) ** 0.5, rate, RARE, UNSEEN, self._histograms, self.likelihood
        )

    def memory(self) -> dict[str, np.ndarray]:
        return {"histograms": self._histograms, "likelihood": self.likelihood}


@helper
def _chroma_level(value: int) -> int:
    """Sixteen steps around grey, which is where nearly all natural colours lie."""
    return min(max(np.int32(np.int32(value) - 60) >> 3, 0), 15)


@kernel
def rate_colours(patch: Bytes3, likelihood: Floats, bins: Ints2, ratings: Floats2) -> None:
    """Each pixel's histogram bin, and that bin's likelihood."""
    planes, flat_bins, flat_ratings = patch.reshape(3, -1), bins.reshape(-1), ratings.reshape(-1)
    for pixel in range(len(flat_bins)):
        brightness = np.int32(planes[0, pixel]) >> 4
        flat_bins[pixel] = brightness << 8 | _chroma_level(planes[1, pixel]) << 4 | _chroma_level(planes[2, pixel])
    for pixel in range(len(flat_bins)):
        flat_ratings[pixel] = likelihood[np.uint32(flat_bins[pixel])]


@kernel
def learn_colours(
    bins: Ints2,
    x: float,
    y: float,
    w: float,
    h: float,
    margin: float,
    rate: float,
    rare: float,
    unseen: float,
    histograms: Floats2,
    likelihood: Floats,
) -> None:
    """Blend in the colours of a box, its middle counting most, and those of the margin around it."""
    half_w, half_h = w * f32(0.5), h * f32(0.5)
    top, bottom = max(int(y - half_h - margin), 0), min(int(y + half_h + margin) + 1, bins.shape[0])
    left, right = max(int(x - half_w - margin), 0), min(int(x + half_w + margin) + 1, bins.shape[1])
    counts = likelihood  # rewritten below, so free to borrow
    for outside in range(2):
        counts[:] = 0
        total = f32(1e-6)
        for row in range(top, bottom):
            down = abs(f32(row) + f32(0.5) - y) / half_h
            for column in range(left, right):
                across = abs(f32(column) + f32(0.5) - x) / half_w
                if (max(down, across) >= f32(1)) == outside:
                    weight = f32(1) if outside else max(f32(1) - f32(0.8) * (down * down + across * across), f32(0))
                    counts[np.uint32(bins[index(row), index(column)])] += weight
                    total += weight
        for colour in range(BINS):
            blended = (f32(1) - rate) * histograms[outside, colour] + rate / total * counts[colour]
            histograms[outside, colour] = blended if blended > f32(1e-12) else f32(0)  # denormals are slow
    for colour in range(BINS):
        likelihood[colour] = (histograms[0, colour] + rare * unseen) / (
            histograms[0, colour] + histograms[1, colour] + rare
        )
