"""Resampling a box of the picture to a fixed size. The work depends on the patch, never on the picture."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.features.picture import BLUE, BRIGHTNESS, DIFFERENCES, FRAME, PRIMARIES, RED
from edge_tld.tracking.kernel import Bytes3, Floats2, Layout, Memory, f32, helper, index, kernel, prefetch

_LINE, _AHEAD = 64, 4  # bytes of a cache line, and rows of a patch
_ONE = 256  # weights are fixed-point


@helper
def _taps(centre: float, step: float, length: int) -> tuple[int, int, int]:
    """Two pixels and the second's weight: interpolating when enlarging, and spread apart when shrinking."""
    if step <= f32(2):
        position = centre - f32(0.5)
        first = int(np.floor(position))
        second, weight = first + 1, int((position - f32(first)) * f32(_ONE))
    else:
        reach = step * f32(0.25)
        first, second, weight = int(np.floor(centre - reach)), int(np.floor(centre + reach)), _ONE // 2
    return min(max(first, 0), length - 1), min(max(second, 0), length - 1), weight


@kernel
def sample_grey(memory: Memory, layout: Layout, x: float, y: float, w: float, h: float, patch: Floats2) -> None:
    """Fill `patch` with the box's brightness, 0 to 255. The picture's border is repeated beyond it."""
    rows, columns = patch.shape
    origin, row_stride, column_stride = layout[BRIGHTNESS, 0], layout[BRIGHTNESS, 1], layout[BRIGHTNESS, 2]
    step_x, step_y = w / f32(columns), h / f32(rows)
    taps = np.empty((3, columns), np.int32)
    for column in range(columns):
        left, right, weight = _taps(x + (f32(column) + f32(0.5)) * step_x, step_x, layout[FRAME, 0])
        taps[0, column], taps[1, column], taps[2, column] = left * column_stride, right * column_stride, weight
    first, last = taps[0, 0], taps[1, columns - 1]
    lines = np.empty((2, columns), np.int32)
    held = np.full(2, -1)
    for row in range(rows):
        top, bottom, weight = _taps(y + (f32(row) + f32(0.5)) * step_y, step_y, layout[FRAME, 1])
        if last - first < _LINE * columns:  # rows lie far apart in memory, and no processor guesses the next
            for ahead in _taps(y + (f32(row + _AHEAD) + f32(0.5)) * step_y, step_y, layout[FRAME, 1])[:2]:
                for byte in range(first, last + _LINE, _LINE):
                    prefetch(memory, origin + ahead * row_stride + byte)
        upper = 1 if held[1] == top else 0  # an enlarged patch uses each of the picture's rows several times
        for slot, wanted in ((upper, top), (1 - upper, bottom)):
            if held[slot] != wanted:
                held[slot], start = wanted, origin + wanted * row_stride
                for column in range(columns):
                    left = np.int32(memory[index(start + taps[0, column])])
                    right = np.int32(memory[index(start + taps[1, column])])
                    lines[slot, column] = left * _ONE + (right - left) * taps[2, column]
        lower_weight = f32(weight) * f32(1 / _ONE**2)
        upper_weight = f32(1 / _ONE) - lower_weight
        for column in range(columns):
            patch[row, column] = f32(lines[upper, column]) * upper_weight + f32(lines[1 - upper, column]) * lower_weight


@helper
def _to_ycbcr(greens: np.ndarray, blues: np.ndarray, reds: np.ndarray) -> None:
    """BT.601 in place, at full range."""
    for pixel in range(len(greens)):
        green, blue, red = np.int32(greens[pixel]), np.int32(blues[pixel]), np.int32(reds[pixel])
        greens[pixel] = np.int32(77 * red + 150 * green + 29 * blue) >> 8
        blues[pixel] = np.int32(127 * blue - 84 * green - 43 * red + 32896) >> 8
        reds[pixel] = np.int32(127 * red - 106 * green - 21 * blue + 32896) >> 8


@kernel
def sample_colour(memory: Memory, layout: Layout, x: float, y: float, w: float, h: float, patch: Bytes3) -> None:
    """Fill `patch` with the box's Y, Cb and Cr planes, from the nearest pixels."""
    _, rows, columns = patch.shape
    halved = 1 if layout[FRAME, 2] == DIFFERENCES else 0
    step_x, step_y = w / f32(columns), h / f32(rows)
    offsets = np.empty((2, columns), np.int32)
    for column in range(columns):
        nearest = min(max(int(x + (f32(column) + f32(0.5)) * step_x), 0), layout[FRAME, 0] - 1)
        offsets[0, column], offsets[1, column] = nearest * layout[BRIGHTNESS, 2], (nearest >> halved) * layout[BLUE, 2]
    for row in range(rows):
        nearest = min(max(int(y + (f32(row) + f32(0.5)) * step_y), 0), layout[FRAME, 1] - 1)
        bright = layout[BRIGHTNESS, 0] + nearest * layout[BRIGHTNESS, 1]
        blue = layout[BLUE, 0] + (nearest >> halved) * layout[BLUE, 1]
        red = layout[RED, 0] + (nearest >> halved) * layout[RED, 1]
        for column in range(columns):
            full, half = offsets[0, column], offsets[1, column]
            patch[0, row, column] = memory[index(bright + full)]
            patch[1, row, column] = memory[index(blue + half)]
            patch[2, row, column] = memory[index(red + half)]
    if layout[FRAME, 2] == PRIMARIES:
        _to_ycbcr(patch[0].reshape(-1), patch[1].reshape(-1), patch[2].reshape(-1))
    elif not halved:
        patch[1:] = 128
