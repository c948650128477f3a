"""The cascade's first two stages, variance and ferns, over one tile of windows.

A tile is resampled so that a window is a fixed few pixels and one pixel is the scanning step,
so the work depends on the number of windows and not on their size.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.detect.ferns import Ferns, encode_window
from edge_tld.tracking.detect.windows import BLOCK, add_colour_contrast, best_windows, reject_flat
from edge_tld.tracking.features.colour import ColourModel
from edge_tld.tracking.features.gather import Source
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.sampling import round_to_bytes, sample_colour, sample_grey
from edge_tld.tracking.kernel import Bytes3, Ints3, Shorts, f32, flat, index, kernel, scratch

TILE_PIXELS = 8192


class Tile(NamedTuple):
    """A grid of windows, each one step on from `first`."""

    first: Pose
    across: int
    down: int


class Proposal(NamedTuple):
    score: float
    pose: Pose
    code: np.ndarray


class Scanner:
    """A window is `columns` by `rows` steps, and ferns may look `rim` steps beyond it."""

    def __init__(self, columns: int, rows: int, rim: int, ferns: Ferns, colours: ColourModel | None) -> None:
        self.columns, self.rows, self.rim, self.ferns, self._colours = columns, rows, rim, ferns, colours
        self._planes = 3 if colours else 1

    def inspect(self, picture: Picture, pose: Pose) -> tuple[np.ndarray, float]:
        """One window's fern code and variance."""
        (x, y, w, h, angle), code = pose, np.empty(len(self.ferns.pairs), np.int16)
        rows, columns = self.rows + 2 * self.rim, self.columns + 2 * self.rim
        area = Pose(x, y, w * columns / self.columns, h * rows / self.rows, angle)
        return code, inspect_window(picture, area, (self._planes, rows, columns), self.rim, self.ferns.pairs, code)

    def scan(
        self, picture: Picture, tile: Tile, least_variance: float, least_score: float, most: int, apart: int
    ) -> list[Proposal]:
        """The tile's best windows, best first."""
        (first, across, down), window = tile, (self.rim, self.rows, self.columns)
        rows, stride = down + self.rows + 2 * self.rim - 1, across + self.columns + 2 * self.rim - 1
        x, y, w, h, angle = first.adjusted((across - 1) / 2 / self.columns, (down - 1) / 2 / self.rows)
        planes, places = np.empty((self._planes, rows, stride), np.uint8), np.empty(most, np.int32)
        scores = np.empty(-(-((down - 1) * stride + across) // BLOCK) * BLOCK, np.float32)
        read_tile(picture, Pose(x, y, w * stride / self.columns, h * rows / self.rows, angle), planes)
        reject_flat(planes[0], *window, least_variance, scores)
        if self._colours:
            add_colour_contrast(planes, self._colours.likelihood, *window, scores)
        self.ferns.add_scores(planes, scores)
        proposals = []
        for place in places[: best_windows(scores, stride, across, down, apart, least_score, places)].tolist():
            code = np.empty(len(self.ferns.pairs), np.int16)
            encode_window(planes, self.ferns.pairs, place, code)
            pose = first.adjusted(place % stride / self.columns, place // stride / self.rows)
            proposals.append(Proposal(scores.item(place), pose, code))
        return proposals


@kernel
def read_tile(source: Source, area: Pose, planes: Bytes3) -> None:
    """Smoothed brightness, and Cb and Cr if there are planes for them."""
    grey = scratch(planes[0].shape, np.float32)
    sample_grey(source, area, grey)
    if len(planes) > 1:
        sample_colour(source, area, planes)
    round_to_bytes(grey, flat(planes))


@kernel
def inspect_window(
    source: Source, area: Pose, shape: tuple[int, int, int], rim: int, pairs: Ints3, code: Shorts
) -> float:
    """Fill in the code of a tile of one window, and return the variance inside its rim."""
    planes, count, total, squares = scratch(shape, np.uint8), 0, 0, 0
    read_tile(source, area, planes)
    encode_window(planes, pairs, 0, code)
    for row in range(rim, shape[1] - rim):
        for column in range(rim, shape[2] - rim):
            level = np.int64(planes[0, index(row), index(column)])
            count, total, squares = count + 1, total + level, squares + level * level
    return f32(squares * count - total * total) / f32(count * count)
