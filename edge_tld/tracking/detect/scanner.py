"""The cascade's first two stages, variance and ferns, over one tile of windows.

A tile is resampled so that a window is a fixed few pixels and one pixel is the scanning step,
so the work depends on the number of windows and not on their size.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.detect.ferns import Ferns, encode_window
from edge_tld.tracking.detect.windows import BLOCK, add_colour_contrast, best_windows, reject_flat
from edge_tld.tracking.features.colour import ColourModel
from edge_tld.tracking.features.gather import BLUE, Source
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.poses import moved, scaled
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


class Grid(NamedTuple):
    """A window is `columns` by `rows` steps, and ferns may look `rim` steps beyond it."""

    rim: int
    rows: int
    columns: int


class Scanner:
    def __init__(self, columns: int, rows: int, rim: int, ferns: Ferns, colours: ColourModel | None) -> None:
        self.columns, self.rows, self.rim, self.ferns, self._colours = columns, rows, rim, ferns, colours
        self._grid, self._planes = Grid(rim, rows, columns), 3 if colours else 1

    def inspect(self, picture: Picture, pose: Pose) -> tuple[np.ndarray, float]:
        """One window's fern code and variance."""
        code = np.empty(len(self.ferns.pairs), np.int16)
        return code, inspect_window(picture, pose, self._grid, self._planes, self.ferns.pairs, code)

    def scan(
        self, picture: Picture, tile: Tile, least_variance: float, least_score: float, most: int, apart: int
    ) -> list[Proposal]:
        """The tile's best windows, best first."""
        (first, across, down), rim, rows, columns, pairs = tile, self.rim, self.rows, self.columns, self.ferns.pairs
        stride = across + columns + 2 * rim - 1
        planes = np.empty((self._planes, down + rows + 2 * rim - 1, stride), np.uint8)
        scores = np.empty(-(-((down - 1) * stride + across) // BLOCK) * BLOCK, np.float32)
        read_tile(picture, first, self._grid, planes)
        reject_flat(planes[0], rim, rows, columns, least_variance, scores)
        if self._colours:
            add_colour_contrast(planes, self._colours.likelihood, rim, rows, columns, scores)
        self.ferns.add_scores(planes, scores)
        places, proposals = np.empty(most, np.int32), []
        for rank in range(best_windows(scores, stride, across, down, apart, least_score, places)):
            place, code = places.item(rank), np.empty(len(pairs), np.int16)
            encode_window(planes, pairs, place, code)
            pose = first.adjusted(place % stride / columns, place // stride / rows)
            proposals.append(make(Proposal, (scores.item(place), pose, code)))
        return proposals


@kernel
def read_tile(source: Source, first: Pose, grid: Grid, planes: Bytes3) -> None:
    """From the first window on: smoothed brightness, and Cb and Cr if there are planes for them."""
    grey, across, down = (
        scratch(planes[0].shape, np.float32),
        planes.shape[2] / grid.columns,
        planes.shape[1] / grid.rows,
    )
    area = scaled(
        moved(first, (across - 1) / 2 - grid.rim / grid.columns, (down - 1) / 2 - grid.rim / grid.rows), across, down
    )
    sample_grey(source, area, grey)
    if len(planes) > 1:
        sample_colour(source, area, BLUE, planes)
    round_to_bytes(grey, flat(planes))


@kernel
def inspect_window(source: Source, pose: Pose, grid: Grid, depth: int, pairs: Ints3, code: Shorts) -> float:
    """Fill in the code of a tile of one window, and return the variance inside its rim."""
    (rim, rows, columns), total, squares = grid, 0, 0
    planes = scratch((depth, rows + 2 * rim, columns + 2 * rim), np.uint8)
    read_tile(source, pose, grid, planes)
    encode_window(planes, pairs, 0, code)
    for row in range(rim, rim + rows):
        for column in range(rim, rim + columns):
            level = int(np.int64(planes[0, index(row), index(column)]))
            total, squares = total + level, squares + level * level
    return f32(squares * rows * columns - total * total) / f32((rows * columns) ** 2)
