"""The cascade's first two stages, variance and ferns, over one tile of windows.

A tile is resampled so that a window is a fixed few pixels and one pixel is the scanning step,
so the work depends on the number of windows and not on their size.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect import ferns as fern_module
from edge_tld.tracking.detect.ferns import Ferns, add_fern_scores, encode_windows
from edge_tld.tracking.detect.windows import best_windows, contrast, reject_flat, split_grey, variance, window_sums
from edge_tld.tracking.features.colour import ColourModel, rate_colours
from edge_tld.tracking.features.patch import sample_colour, sample_grey
from edge_tld.tracking.features.picture import Picture

TILE_PIXELS = 8192
COLOUR_WEIGHT, SURROUND_WEIGHT = 0.6, 0.5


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
        self._floats = tuple(np.zeros((6, TILE_PIXELS), np.float32))
        self._bins = np.zeros(TILE_PIXELS, np.int32)
        self._codes = np.zeros((len(ferns.pairs), TILE_PIXELS), np.int16)
        self._places = np.zeros(128, np.int32)

    def step(self, box: Box) -> tuple[float, float]:
        return box.w / self.columns, box.h / self.rows

    def inspect(self, picture: Picture, box: Box) -> tuple[np.ndarray, float]:
        """One window's fern code and variance."""
        grey, _ = self._encode(picture, Tile(box, 1, 1))
        return self._codes[:, 0].copy(), variance(grey, self.rim)

    def scan(
        self, picture: Picture, tile: Tile, least_variance: float, least_score: float, most: int, apart: int
    ) -> list[Proposal]:
        """The tile's best windows, best first."""
        grey, planes = self._encode(picture, tile)
        stride = grey.shape[1]
        count = (tile.down - 1) * stride + tile.across
        _, spare, scratch, sums, other_sums, scores = self._floats
        plane, sums, other_sums, scores = (
            spare[: grey.size].reshape(grey.shape),
            sums[:count],
            other_sums[:count],
            scores[:count],
        )
        rows, columns, rim = self.rows, self.columns, self.rim
        window_sums(grey, rim * (stride + 1), rows, columns, scratch, sums)
        window_sums(plane, rim * (stride + 1), rows, columns, scratch, other_sums)
        reject_flat(sums, other_sums, rows * columns, least_variance, scores)
        if self._colours:
            rate_colours(planes, self._colours.likelihood, self._bins[: grey.size].reshape(grey.shape), plane)
            window_sums(plane, (rim + 1) * (stride + 1), rows - 2, columns - 2, scratch, sums)
            window_sums(plane, 0, rows + 2 * rim, columns + 2 * rim, scratch, other_sums)
            inner, outer = (rows - 2) * (columns - 2), (rows + 2 * rim) * (columns + 2 * rim)
            contrast(sums, other_sums, COLOUR_WEIGHT / inner, COLOUR_WEIGHT * SURROUND_WEIGHT / outer, scores)
        add_fern_scores(self._codes, self.ferns.leaves, scores)
        found = best_windows(scores, stride, tile.across, apart, least_score, self._places[:most])
        step_x, step_y = self.step(tile.first)
        return [
            Proposal(
                scores.item(place),
                tile.first.moved(place % stride * step_x, place // stride * step_y),
                self._codes[:, place].copy(),
            )
            for place in self._places[:found].tolist()
        ]

    def _encode(self, picture: Picture, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        step_x, step_y = self.step(tile.first)
        rows, columns = tile.down + self.rows + 2 * self.rim - 1, tile.across + self.columns + 2 * self.rim - 1
        area = tile.first.x - self.rim * step_x, tile.first.y - self.rim * step_y, columns * step_x, rows * step_y
        grey = self._floats[0][: rows * columns].reshape(rows, columns)
        planes = self._planes[: 3 * rows * columns].reshape(3, rows, columns)
        sample_grey(picture.memory, picture.layout, *area, grey)
        if self._colours:
            sample_colour(picture.memory, picture.layout, *area, planes)
        split_grey(grey, planes[0], self._floats[1][: rows * columns].reshape(rows, columns))
        encode_windows(
            planes, self.ferns.pairs, fern_module.MARGIN, (tile.down - 1) * columns + tile.across, self._codes
        )
        return grey, planes
