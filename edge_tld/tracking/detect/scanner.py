"""The cascade's first two stages, variance and ferns, over one tile of windows.

A tile is resampled so that a window is a fixed few pixels and one pixel is the scanning step,
so the work depends on the number of windows and not on their size.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.ferns import MARGIN, Ferns, add_fern_scores, encode_windows
from edge_tld.tracking.detect.windows import add_window_means, best_windows, reject_flat, variance
from edge_tld.tracking.features.colour import ColourModel, rate_colours
from edge_tld.tracking.features.patch import round_to_bytes, sample_colour, sample_grey
from edge_tld.tracking.features.picture import Picture

TILE_PIXELS = 8192
MIDDLE_WEIGHT, WHOLE_WEIGHT = 0.62, -0.32  # of colour likelihood, beside the ferns' mean
_ROW = TILE_PIXELS + 96  # rows a power of two apart would evict each other from the processor's cache


class Tile(NamedTuple):
    """A grid of windows, each one step on from `first`."""

    first: Box
    across: int
    down: int


class Proposal(NamedTuple):
    score: float
    box: Box
    code: np.ndarray


class Scanner:
    """A window is `columns` by `rows` steps, and ferns may look `rim` steps beyond it."""

    def __init__(self, columns: int, rows: int, rim: int, ferns: Ferns, colours: ColourModel | None) -> None:
        self.columns, self.rows, self.rim, self.ferns, self._colours = columns, rows, rim, ferns, colours
        self._planes = np.zeros(3 * TILE_PIXELS, np.uint8)
        floats = np.zeros((5, _ROW), np.float32)
        self._grey, self._scores, self._work = floats[0], floats[1], floats[2:]
        self._bins = np.zeros(TILE_PIXELS, np.int32)
        self._codes = np.zeros((len(ferns.pairs), _ROW), np.int16)
        self._places = np.zeros(128, np.int32)

    def step(self, box: Box) -> tuple[float, float]:
        return box.w / self.columns, box.h / self.rows

    def inspect(self, picture: Picture, box: Box) -> tuple[np.ndarray, float]:
        """One window's fern code and variance."""
        grey, _ = self._encode(picture, box, 1, 1)
        return self._codes[:, 0].copy(), variance(grey, self.rim)

    def scan(
        self, picture: Picture, tile: Tile, least_variance: float, least_score: float, most: int, apart: int
    ) -> list[Proposal]:
        """The tile's best windows, best first."""
        grey, planes = self._encode(picture, *tile)
        stride = grey.shape[1]
        scores = self._scores[: (tile.down - 1) * stride + tile.across]
        reject_flat(grey, self.rim, self.rows, self.columns, least_variance, self._work, scores)
        if self._colours:
            self._add_colour_contrast(planes, self._colours.likelihood, grey, scores)
        add_fern_scores(self._codes, self.ferns.leaves, scores)
        found = best_windows(scores, stride, tile.across, apart, least_score, self._places[:most])
        step_x, step_y = self.step(tile.first)
        proposals = []
        for place in self._places[:found].tolist():
            box = tile.first.moved(place % stride * step_x, place // stride * step_y)
            proposals.append(Proposal(scores.item(place), box, self._codes[:, place].copy()))
        return proposals

    def _encode(self, picture: Picture, first: Box, across: int, down: int) -> tuple[np.ndarray, np.ndarray]:
        step_x, step_y = self.step(first)
        rows, columns = down + self.rows + 2 * self.rim - 1, across + self.columns + 2 * self.rim - 1
        area = first.x - self.rim * step_x, first.y - self.rim * step_y, columns * step_x, rows * step_y
        grey = self._grey[: rows * columns].reshape(rows, columns)
        planes = self._planes[: 3 * rows * columns].reshape(3, rows, columns)
        sample_grey(picture.memory, picture.layout, *area, grey)
        if self._colours:
            sample_colour(picture.memory, picture.layout, *area, planes)
        round_to_bytes(grey, self._planes)  # as the first plane
        encode_windows(planes, self.ferns.pairs, MARGIN, (down - 1) * columns + across, self._codes)
        return grey, planes

    def _add_colour_contrast(
        self, planes: np.ndarray, likelihood: np.ndarray, ratings: np.ndarray, scores: np.ndarray
    ) -> None:
        """Favour windows whose middle has more of the target's colours than their rim."""
        rows, columns, rim = self.rows, self.columns, self.rim
        rate_colours(planes, likelihood, self._bins[: ratings.size].reshape(ratings.shape), ratings)
        add_window_means(ratings, rim + 1, rows - 2, columns - 2, MIDDLE_WEIGHT, self._work, scores)
        add_window_means(ratings, 0, rows + 2 * rim, columns + 2 * rim, WHOLE_WEIGHT, self._work, scores)
