"""Width and height, by aligning a HOG template: one Gauss-Newton step in place of a search over scales."""

from __future__ import annotations

import math

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.hog import Hog
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.kernel import Floats, Floats2, Floats3, f32, index, kernel

CHANNELS = 8
CONTEXT = 2.0  # the template's extent, in boxes
FOCUS = 0.8  # width of the weighting, in half boxes
OUTLIER = 0.052  # a cell that differs from the template by more than this counts for less
DAMPING = 0.05
RATE = 0.033
SHIFT_GAIN, SCALE_GAIN, ASPECT_GAIN = 0.3, 0.47, 0.066  # shares of the step that are taken
LARGEST_STEP = 0.15  # beyond this the template's slopes no longer hold


class SizeEstimator:
    def __init__(self, cells: int) -> None:
        self._hog = Hog(cells, cells)
        self._features = np.zeros((CHANNELS, cells, cells), np.float32)
        self._template = np.zeros_like(self._features)
        reach = np.arange(cells) - (cells / 2 - 1)
        focus = np.exp(-0.5 * (reach * 2 * CONTEXT / cells / FOCUS) ** 2)
        focus[[0, -2, -1]] = 0  # a slope needs a cell on each side
        grid = np.outer(focus, focus), *np.meshgrid(reach, reach)
        self._grid = np.array(grid, np.float32).reshape(3, -1)
        self._cell = CONTEXT / cells

    def start(self, picture: Picture, box: Box) -> None:
        self._hog.describe(picture, *box.centre, box.w * CONTEXT, box.h * CONTEXT, self._template)

    def refine(self, picture: Picture, box: Box) -> Box:
        x, y = box.centre
        self._hog.describe(picture, x, y, box.w * CONTEXT, box.h * CONTEXT, self._features)
        across, down, scale, aspect = align(self._template, self._features, self._grid)
        scale = SCALE_GAIN * min(max(scale, -LARGEST_STEP), LARGEST_STEP)
        aspect = ASPECT_GAIN * min(max(aspect, -LARGEST_STEP), LARGEST_STEP)
        shift = SHIFT_GAIN * self._cell
        w, h = box.w * math.exp(scale + aspect), box.h * math.exp(scale - aspect)
        return Box.around(x + shift * across * box.w, y + shift * down * box.h, w, h)

    def learn(self) -> None:
        """Learn from the box of the last `refine`."""
        blend(self._features.reshape(-1), RATE, self._template.reshape(-1))

    def memory(self) -> dict[str, np.ndarray]:
        return {"template": self._template}


@kernel
def blend(new: Floats, rate: float, average: Floats) -> None:
    for item in range(len(new)):
        average[item] += rate * (new[item] - average[item])


@kernel
def align(template: Floats3, features: Floats3, grid: Floats2) -> tuple[float, float, float, float]:
    """The shift in cells, and the logarithms of scale and aspect, that carry the template onto the features.

    `grid` holds each cell's weight, and its column and row counted from the middle.
    """
    channels, rows, columns = template.shape
    count = (rows - 2) * columns
    old, new = template.reshape(channels, -1), features.reshape(channels, -1)
    both = np.empty(rows * columns, np.float32)
    sums = np.zeros((6, count), np.float32)
    for channel in range(channels):
        for cell in range(len(both)):
            both[cell] = (old[channel, cell] + new[channel, cell]) * f32(0.25)
        for cell in range(count):
            here = index(cell + columns)
            dx, dy = both[here + index(1)] - both[here - index(1)], both[here + index(columns)] - both[cell]
            error = old[channel, here] - new[channel, here]
            sums[0, cell] += dx * dx
            sums[1, cell] += dx * dy
            sums[2, cell] += dy * dy
            sums[3, cell] += dx * error
            sums[4, cell] += dy * error
            sums[5, cell] += error * error
    # How far each of the four parameters moves each cell, across and down.
    moves = np.zeros((2, 4, count), np.float32)
    for cell in range(count):
        here = index(cell + columns)
        sums[5, cell] = grid[0, here] / (sums[5, cell] + f32(OUTLIER))
        moves[0, 0, cell] = moves[1, 1, cell] = f32(1)
        moves[0, 2, cell] = moves[0, 3, cell] = grid[1, here]
        moves[1, 2, cell], moves[1, 3, cell] = grid[2, here], -grid[2, here]
    system = np.empty((4, 5), np.float32)
    for first in range(4):
        for second in range(first, 5):
            total = f32(0)
            if second == 4:
                for cell in range(count):
                    total += sums[5, cell] * (
                        moves[0, first, cell] * sums[3, cell] + moves[1, first, cell] * sums[4, cell]
                    )
            else:
                for cell in range(count):
                    dx, dy = moves[0, first, cell], moves[1, first, cell]
                    along_x, along_y = dx * sums[0, cell] + dy * sums[1, cell], dx * sums[1, cell] + dy * sums[2, cell]
                    total += sums[5, cell] * (along_x * moves[0, second, cell] + along_y * moves[1, second, cell])
                system[second, first] = total
            system[first, second] = total
        system[first, first] += f32(DAMPING) * system[first, first] + f32(1e-3)
    for pivot in range(4):  # numba's own solver would need SciPy
        for row in range(4):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(5):
                    system[row, column] -= factor * system[pivot, column]
    return (
        system[0, 4] / system[0, 0],
        system[1, 4] / system[1, 1],
        system[2, 4] / system[2, 2],
        system[3, 4] / system[3, 3],
    )
