"""The masked filter's arithmetic: sliding its taps over a window's channels, and one step of learning them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.algebra import NO_FLOOR, clear, convolve
from edge_tld.tracking.follow.peaks import find_peak
from edge_tld.tracking.follow.window import LIKELIHOOD_WEIGHT
from edge_tld.tracking.kernel import Floats, Floats2, Floats3, f32, flat, helper, kernel, scratch, shaped
from edge_tld.tracking.lanes import LANES, load, load_rows, repeat_rows, splat, store, total

LONGEST_REACH = 9  # cells, of a tap from the middle one
LARGEST_BIAS = 0.1  # cells; a peak further off than this is a better place for the box
_BLOCK = LANES * LANES
_ABOVE, _BELOW = LONGEST_REACH + 1, LONGEST_REACH + LANES  # rows of zeros around a channel


class Filter(NamedTuple):
    """Its window is square, and a multiple of eight cells across. Taps have odd numbers of rows and columns."""

    taps: Floats3
    bias: Floats  # where a target that has not moved peaks, from the middle
    mask: Floats2
    box: Floats3  # taps that take a mean over the box
    taper: Floats2
    hartley: Floats2
    colour_mix: float
    label_width: float
    step: float


@helper
def _pad(channel: np.ndarray, taps: np.ndarray, padded: np.ndarray) -> int:
    """Return where the first cell reads the first tap. Rows run on into each other, which only the rim can see."""
    cells = len(channel)
    for cell in range(0, channel.size, _BLOCK):
        store(padded, _ABOVE * cells + cell, load(channel, cell, _BLOCK))
    return (_ABOVE - taps.shape[1] // 2) * cells - taps.shape[2] // 2


@kernel
def slide(channels: Floats3, taps: Floats3, response: Floats2) -> None:
    """The correlation of the taps with the channels, centred on each cell.

    It sums blocks of eight by eight cells, two rows of taps at a time, since those read nearly the same rows.
    """
    cells, (_, rows, columns) = len(response), taps.shape
    padded, sums = scratch((_ABOVE + cells + _BELOW, cells), np.float32), scratch((cells, cells), np.float32)
    clear(flat(padded))
    clear(flat(sums))
    for channel in range(len(taps)):
        origin, own, block = _pad(channels[channel], taps, padded), taps[channel], 0
        for top in range(0, cells * cells, LANES * cells):
            for corner in range(origin + top, origin + top + cells, LANES):
                partial = load(sums, block, _BLOCK)
                for column in range(columns):
                    partial = partial + own[0, column] * load_rows(padded, corner + column, cells)
                for pair in range(rows // 2):
                    for column in range(columns):
                        at = corner + (2 * pair + 1) * cells + column
                        partial = partial + own[2 * pair + 1, column] * load_rows(padded, at, cells)
                        partial = partial + own[2 * pair + 2, column] * load_rows(padded, at + cells, cells)
                store(sums, block, partial)
                block += _BLOCK
    for row in range(cells):
        for column in range(0, cells, LANES):
            block = row // LANES * LANES * cells + column * LANES
            store(response, row * cells + column, load(sums, block + row % LANES * LANES))


@kernel
def respond(filter: Filter, channels: Floats3) -> tuple[float, float, float, float, float, float]:
    """The best peak's column, row and height, then those of the best one elsewhere.

    As in Staple, the mean colour likelihood over the box is mixed into the response.
    """
    cells, left, top = len(filter.taper), filter.bias[0], filter.bias[1]
    response, colours = scratch((cells, cells), np.float32), scratch((cells, cells), np.float32)
    slide(channels, filter.taps, response)
    slide(channels[len(channels) - 1 :], filter.box, colours)
    for cell in range(0, response.size, LANES):
        store(response, cell, load(response, cell) + filter.colour_mix / f32(LIKELIHOOD_WEIGHT) * load(colours, cell))
    x, y, height = find_peak(response)
    row, column = min(int(y + f32(0.5)), cells - 1), min(int(x + f32(0.5)), cells - 1)
    for near_row in range(max(row - 2, 0), min(row + 3, cells)):
        for near_column in range(max(column - 2, 0), min(column + 3, cells)):
            response[near_row, near_column] = 0
    other_x, other_y, other_height = find_peak(response)
    return x - left, y - top, height, other_x - left, other_y - top, other_height


@kernel
def label_errors(response: Floats2, x: float, y: float, width: float) -> None:
    """Replace the response by how far it falls short of a Gaussian on (x, y)."""
    cells = len(response)
    bells = scratch((2, cells), np.float32)
    for item in range(2 * cells):
        reach = min(abs(f32(item % cells) - (x if item < cells else y)) / width, f32(6))
        bells[item // cells, item % cells] = np.exp(f32(-0.5) * reach * reach)
    for row in range(cells):
        for column in range(0, cells, LANES):
            store(
                response,
                row * cells + column,
                bells[1, row] * load(bells, column) - load(response, row * cells + column),
            )


@kernel
def transform(plane: Floats2, basis: Floats2, spectrum: Floats2) -> None:
    """The separable Hartley transform, which is its own inverse but for a factor."""
    cells = len(basis)
    picture, weights = (1, cells, cells), (1, 1, cells, cells)
    zeros, half = scratch(cells, np.float32), scratch(picture, np.float32)
    clear(zeros)
    convolve(shaped(plane, picture), shaped(basis, weights), zeros, 1, NO_FLOOR, 0, 0, half)
    convolve(shaped(basis, picture), shaped(half, weights), zeros, 1, NO_FLOOR, 0, 0, shaped(spectrum, picture))


@kernel
def whiten(errors: Floats2, channels: Floats3, hartley: Floats2, inertia: float) -> None:
    """Divide each frequency of the errors by the channels' power there, plus the inertia."""
    cells = len(hartley)
    power, spectrum = scratch((cells, cells), np.float32), scratch((cells, cells), np.float32)
    clear(flat(power))
    for channel in range(len(channels)):
        transform(channels[channel], hartley, spectrum)
        for cell in range(0, power.size, LANES):
            store(power, cell, load(power, cell) + load(spectrum, cell) * load(spectrum, cell))
    transform(errors, hartley, spectrum)
    for row in range(cells):
        for column in range(cells):
            mirrored = power[row, column] + power[-row, column] + power[row, -column] + power[-row, -column]
            spectrum[row, column] /= (mirrored * f32(0.25) + inertia) * f32(power.size)
    transform(spectrum, hartley, errors)


@kernel
def step_taps(channels: Floats3, errors: Floats2, mask: Floats2, step: float, taps: Floats3) -> None:
    """Add to each tap its correlation with the errors, and apply the mask. Eight rows of taps are summed at once."""
    cells, (_, rows, columns) = len(errors), taps.shape
    padded, sums = scratch((_ABOVE + cells + _BELOW, cells), np.float32), scratch(_BLOCK, np.float32)
    clear(flat(padded))
    for channel in range(len(taps)):
        origin, own = _pad(channels[channel], taps, padded), taps[channel]
        for top in range(0, rows, LANES):
            for column in range(columns):
                partial = splat(f32(0), _BLOCK)
                for line in range(0, errors.size, 2 * cells):
                    for cell in range(line, line + cells, LANES):
                        at = origin + top * cells + column + cell
                        partial = partial + repeat_rows(load(errors, cell)) * load_rows(padded, at, cells)
                        partial = partial + repeat_rows(load(errors, cell + cells)) * load_rows(
                            padded, at + cells, cells
                        )
                store(sums, 0, partial)
                for row in range(top, min(top + LANES, rows)):
                    own[row, column] = (own[row, column] + step * total(load(sums, (row - top) * LANES))) * mask[
                        row, column
                    ]


@kernel
def train(filter: Filter, channels: Floats3, x: float, y: float, inertia: float) -> None:
    """One step toward a peak on (x, y)."""
    errors, bias = scratch(filter.taper.shape, np.float32), filter.bias
    slide(channels, filter.taps, errors)
    label_errors(errors, x, y, filter.label_width)
    whiten(errors, channels, filter.hartley, inertia)
    step_taps(channels, errors, filter.mask, filter.step, filter.taps)
    # The peak on the window just learnt is a little off the label. Left in, that would add up as drift.
    found, most = respond(filter, channels), f32(LARGEST_BIAS)
    bias[0], bias[1] = min(max(bias[0] + found[0] - x, -most), most), min(max(bias[1] + found[1] - y, -most), most)
