"""Resampling a box of the picture to a fixed size. The work depends on the patch, never on the picture."""

from __future__ import annotations

from typing import Any

import numpy as np

from edge_tld.tracking.features.picture import BLUE, BRIGHTNESS, DIFFERENCES, FRAME, MIXED_PRIMARIES, PRIMARIES, RED
from edge_tld.tracking.kernel import Bytes, Bytes3, Floats2, Layout, Memory, f32, helper, index, kernel, prefetch

_LINE, _AHEAD = 64, 4  # bytes of a cache line, and rows of a patch
_ONE = 256  # weights are fixed-point
TALL = 900.0  # pixels; each row of the patch of a taller box reads one row of the picture and not two


@helper
def _taps(centre: float, step: float, length: int) -> tuple[Any, Any, Any]:
    """Two pixels and the second's weight: interpolating when enlarging, and spread apart when shrinking."""
    if step <= f32(2):
        position = centre - f32(0.5)
        first = np.int32(np.floor(position))
        second, weight = np.int32(first + 1), np.int32((position - f32(first)) * f32(_ONE))
    else:
        reach = step * f32(0.25)
        first, second = np.int32(np.floor(centre - reach)), np.int32(np.floor(centre + reach))
        weight = np.int32(_ONE // 2)
    return _inside(first, length), _inside(second, length), weight


@helper
def _inside(pixel: Any, length: int) -> Any:
    return min(max(pixel, 0), length - 1)


@helper
def _row_taps(row: int, y: float, step: float, height: int, tall: bool) -> tuple[Any, Any, Any]:
    """Rows lie far apart in memory, so reading them is most of the cost of a large box."""
    centre = y + (f32(row) + f32(0.5)) * step
    top, bottom, weight = _taps(centre, step, height)
    if tall:
        top = bottom = _inside(np.int32(centre), height)
    return top, bottom, weight


@helper
def _prefetch_row(memory: np.ndarray, start: int, offsets: np.ndarray) -> None:
    """No processor guesses which row comes next."""
    if offsets[-1] - offsets[0] < _LINE * len(offsets):
        for byte in range(offsets[0], offsets[-1] + _LINE, _LINE):
            prefetch(memory, start + byte)
    else:
        for byte in offsets:
            prefetch(memory, start + byte)


@helper
def _between(memory: np.ndarray, start: int, tables: np.ndarray, column: int) -> Any:
    left, right = np.int32(memory[index(start + tables[0, column])]), np.int32(memory[index(start + tables[1, column])])
    return left * _ONE + (right - left) * tables[2, column]


@helper
def _read_mixed_row(memory: np.ndarray, layout: np.ndarray, row_start: int, tables: np.ndarray, slot: int) -> None:
    for column in range(tables.shape[1]):
        total = 0
        for plane, share in ((BRIGHTNESS, 150), (BLUE, 29), (RED, 77)):
            total += share * _between(memory, layout[plane, 0] + row_start, tables, column)
        tables[3 + slot, column] = total >> 8


@kernel
def sample_grey(memory: Memory, layout: Layout, x: float, y: float, w: float, h: float, patch: Floats2) -> None:
    """Fill `patch` with the box's brightness, 0 to 255. The picture's border is repeated beyond it."""
    rows, columns = patch.shape
    origin, row_stride, column_stride = layout[BRIGHTNESS, 0], layout[BRIGHTNESS, 1], layout[BRIGHTNESS, 2]
    step_x, step_y, height = w / f32(columns), h / f32(rows), layout[FRAME, 1]
    tables = np.empty((5, columns), np.int32)
    lefts, rights, weights, lines = tables[0], tables[1], tables[2], tables[3:]
    for column in range(columns):
        left, right, weights[column] = _taps(x + (f32(column) + f32(0.5)) * step_x, step_x, layout[FRAME, 0])
        lefts[column], rights[column] = left * column_stride, right * column_stride
    held = np.full(2, -1)  # an enlarged patch uses each of the picture's rows several times
    fetched = -1
    for row in range(-_AHEAD, rows):
        for coming in _row_taps(min(row + _AHEAD, rows - 1), y, step_y, height, h > f32(TALL))[:2]:
            if coming > fetched:
                fetched = coming
                _prefetch_row(memory, origin + coming * row_stride, lefts)
        if row < 0:
            continue
        top, bottom, weight = _row_taps(row, y, step_y, height, h > f32(TALL))
        upper = 1 if held[1] == top else 0
        lower = upper if bottom == top else 1 - upper
        for slot, wanted in ((upper, top), (lower, bottom)):
            if held[slot] != wanted:
                held[slot], start = wanted, origin + wanted * row_stride
                if layout[FRAME, 2] == MIXED_PRIMARIES:
                    _read_mixed_row(memory, layout, start - origin, tables, slot)
                else:
                    for column in range(columns):
                        lines[slot, column] = _between(memory, start, tables, column)
        lower_share = f32(weight) * f32(1 / _ONE**2)
        upper_share = f32(1 / _ONE) - lower_share
        for column in range(columns):
            patch[row, column] = f32(lines[upper, column]) * upper_share + f32(lines[lower, column]) * lower_share


@kernel
def round_to_bytes(values: Floats2, vector: Bytes) -> None:
    """The values must lie from 0 to 255."""
    flat = values.reshape(-1)
    for item in range(len(flat)):
        vector[item] = np.int32(flat[item] + f32(0.5))


@helper
def _to_ycbcr(greens: np.ndarray, blues: np.ndarray, reds: np.ndarray) -> None:
    """BT.601 in place, in the limited range that cameras give."""
    for pixel in range(len(greens)):
        green, blue, red = np.int32(greens[pixel]), np.int32(blues[pixel]), np.int32(reds[pixel])
        greens[pixel] = np.int32(66 * red + 129 * green + 25 * blue + 4224) >> 8
        blues[pixel] = np.int32(112 * blue - 74 * green - 38 * red + 32896) >> 8
        reds[pixel] = np.int32(112 * red - 94 * green - 18 * blue + 32896) >> 8


@kernel
def sample_colour(memory: Memory, layout: Layout, x: float, y: float, w: float, h: float, patch: Bytes3) -> None:
    """Fill `patch` with the box's Y, Cb and Cr planes, from the nearest pixels."""
    _, rows, columns = patch.shape
    halved = 1 if layout[FRAME, 2] == DIFFERENCES else 0
    step_x, step_y = w / f32(columns), h / f32(rows)
    offsets = np.empty((2, columns), np.int32)
    for column in range(columns):
        nearest = _inside(np.int32(x + (f32(column) + f32(0.5)) * step_x), layout[FRAME, 0])
        offsets[0, column], offsets[1, column] = nearest * layout[BRIGHTNESS, 2], (nearest >> halved) * layout[BLUE, 2]
    for row in range(rows):
        coming = _inside(np.int32(y + (f32(row + 2) + f32(0.5)) * step_y), layout[FRAME, 1])
        _prefetch_row(memory, layout[BRIGHTNESS, 0] + coming * layout[BRIGHTNESS, 1], offsets[0])
        nearest = _inside(np.int32(y + (f32(row) + f32(0.5)) * step_y), layout[FRAME, 1])
        bright = layout[BRIGHTNESS, 0] + nearest * layout[BRIGHTNESS, 1]
        blue = layout[BLUE, 0] + (nearest >> halved) * layout[BLUE, 1]
        red = layout[RED, 0] + (nearest >> halved) * layout[RED, 1]
        for column in range(columns):
            full, half = offsets[0, column], offsets[1, column]
            patch[0, row, column] = memory[index(bright + full)]
            patch[1, row, column] = memory[index(blue + half)]
            patch[2, row, column] = memory[index(red + half)]
    if layout[FRAME, 2] >= PRIMARIES:
        _to_ycbcr(patch[0].reshape(-1), patch[1].reshape(-1), patch[2].reshape(-1))
    elif not halved:
        patch[1:] = 128
