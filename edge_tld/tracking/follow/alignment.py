"""Size, shape and turn, by aligning a HOG template: one Gauss-Newton step in place of a search over scales."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.algebra import solve
from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.features.hog import describe_cells
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.kernel import Floats2, Floats3, f32, flat, helper, kernel, scratch
from edge_tld.tracking.lanes import LANES, Lanes, load, splat, store, total
from edge_tld.tracking.parameters import AlignmentParameters

CHANNELS = 8
CONTEXT = 2.0  # the template's extent, in boxes
FOCUS = 0.8  # width of the weighting, in half boxes
OUTLIER = 0.052  # a cell that differs from the template by more than this counts for less
DAMPING = 0.05
LARGEST_STEP = 0.15  # beyond this the template's slopes no longer hold
_UNKNOWNS = 5


class Alignment(NamedTuple):
    pose: Pose
    turn: float  # radians by which the target seems turned against the template; `pose` leaves it out
    mismatch: float  # from 0 for a rigid target to 1
    features: np.ndarray


class TemplateAligner:
    def __init__(self, parameters: AlignmentParameters) -> None:
        self._parameters, cells = parameters, parameters.cells
        self._template = np.zeros((CHANNELS, cells, cells), np.float32)
        self._shift_gain = parameters.shift_gain * CONTEXT / cells
        reach = np.arange(cells) - (cells / 2 - 1)
        focus = np.exp(-0.5 * (reach * 2 * CONTEXT / cells / FOCUS) ** 2)
        focus[[0, -2, -1]] = 0  # a slope needs a cell on each side
        self._grid = np.array([np.outer(focus, focus), *np.meshgrid(reach, reach)], np.float32).reshape(3, -1)

    def start(self, picture: Picture, pose: Pose) -> None:
        self._template[:] = self._describe(picture, pose)

    def align(self, picture: Picture, pose: Pose) -> Alignment:
        parameters, features = self._parameters, self._describe(picture, pose)
        across, down, scale, aspect, turn, mismatch = align(self._template, features, self._grid, pose.w / pose.h)
        scale, aspect, shift = parameters.scale_gain * scale, parameters.aspect_gain * aspect, self._shift_gain
        aligned = pose.adjusted(shift * across, shift * down, scale + aspect, scale - aspect)
        return make(Alignment, (aligned, turn, mismatch, features))

    def learn(self, alignment: Alignment, seconds: float) -> None:
        rate = -math.expm1(-seconds / self._parameters.memory_seconds)
        blend(alignment.features, rate, self._template)

    def memory(self) -> dict[str, np.ndarray]:
        return {"template": self._template}

    def _describe(self, picture: Picture, pose: Pose) -> np.ndarray:
        features = np.empty(self._template.shape, np.float32)
        describe_cells(picture, pose.scaled(CONTEXT), features)
        return features


@kernel
def blend(new: Floats3, rate: float, average: Floats3) -> None:
    news, averages = flat(new), flat(average)
    for item in range(len(news)):
        averages[item] += rate * (news[item] - averages[item])


@helper
def _slope(template: np.ndarray, features: np.ndarray, at: int, step: int) -> Lanes:
    """Of the mean of the two."""
    after, before = (
        load(template, at + step) + load(features, at + step),
        load(template, at - step) + load(features, at - step),
    )
    return (after - before) * f32(0.25)


@kernel
def align(
    template: Floats3, features: Floats3, grid: Floats2, aspect: float
) -> tuple[float, float, float, float, float, float]:
    """What carries the template onto the features: a shift in cells, the logarithms of scale and aspect, and a turn.
    Last comes the share of the cells that do not match.

    `grid` holds each cell's weight, and its column and row counted from the middle.
    """
    _, rows, columns = template.shape
    sums = scratch((_UNKNOWNS, _UNKNOWNS + 1, LANES), np.float32)
    weights = inliers = zero = splat(f32(0))
    for at in range(0, sums.size, LANES):
        store(sums, at, zero)
    for cell in range(columns, (rows - 2) * columns, LANES):  # the grid's rim has no weight
        xx = xy = yy = xe = ye = ee = zero
        for at in range(cell, template.size, rows * columns):
            dx, dy = _slope(template, features, at, 1), _slope(template, features, at, columns)
            error = load(template, at) - load(features, at)
            xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
            xe, ye, ee = xe + dx * error, ye + dy * error, ee + error * error
        focus, across, down = load(grid[0], cell), load(grid[1], cell), load(grid[2], cell)
        weight = focus / (ee + f32(OUTLIER))
        weights, inliers, one = weights + focus, inliers + weight * f32(OUTLIER), zero + f32(1)
        # How far each unknown moves each cell, across and down.
        rights = one, zero, across, across, down * (f32(-1) / aspect)
        downs = zero, one, down, zero - down, across * aspect
        for first in range(_UNKNOWNS):
            dx, dy, row = weight * rights[first], weight * downs[first], sums[first]
            pull_x, pull_y = dx * xx + dy * xy, dx * xy + dy * yy
            for second in range(_UNKNOWNS):
                store(row, second * LANES, load(row, second * LANES) + pull_x * rights[second] + pull_y * downs[second])
            store(row, _UNKNOWNS * LANES, load(row, _UNKNOWNS * LANES) + dx * xe + dy * ye)
    system = scratch((_UNKNOWNS, _UNKNOWNS + 1), np.float32)
    for item in range(system.size):
        flat(system)[item] = total(load(sums, item * LANES))
    for unknown in range(_UNKNOWNS):
        system[unknown, unknown] += f32(DAMPING) * system[unknown, unknown] + f32(1e-3)
    solve(system)
    step, most = system[:, _UNKNOWNS], f32(LARGEST_STEP)
    scale, stretch = min(max(step[2], -most), most), min(max(step[3], -most), most)
    return step[0], step[1], scale, stretch, step[4], f32(1) - total(inliers) / total(weights)
