"""The dense arithmetic that the networks, the correlation filter and the alignments share."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Floats, Floats2, Floats3, Floats4, flat, index, kernel, scratch
from edge_tld.tracking.lanes import LANES, load, maximum, store

NO_FLOOR = -3e38


@kernel
def convolve(
    source: Floats3, weights: Floats4, bias: Floats, stride: int, floor: float, margin: int, first: int, target: Floats3
) -> None:
    """Fill channels of `target` from the `first` on, inside its margin, with no value under `floor`. Zero is a ReLU.

    Pictures are (rows, columns, channels) and weights (rows, columns, inputs, outputs). The outputs, and the pixels
    to fill, must be multiples of eight: eight pixels at a time share each load of the weights.
    """
    taps_down, taps_across, inputs, outputs = weights.shape
    rows, columns = target.shape[0] - 2 * margin, target.shape[1] - 2 * margin
    reads, writes, row, column = scratch(LANES, np.int64), scratch(LANES, np.int64), 0, 0
    values, run = flat(source), taps_across * inputs
    while row < rows:
        for pixel in range(LANES):
            reads[pixel] = (row * source.shape[1] + column) * stride * inputs
            writes[pixel] = ((row + margin) * target.shape[1] + column + margin) * target.shape[2] + first
            row, column = (row, column + 1) if column + 1 < columns else (row + 1, 0)
        r0, r1, r2, r3 = reads[0], reads[1], reads[2], reads[3]
        r4, r5, r6, r7 = reads[4], reads[5], reads[6], reads[7]
        for output in range(0, outputs, LANES):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = load(bias, output)
            place = output
            for tap_row in range(taps_down):
                start = tap_row * source.shape[1] * inputs
                for tap in range(start, start + run):
                    weight = load(weights, place)
                    place += outputs
                    s0, s1 = s0 + weight * values[index(r0 + tap)], s1 + weight * values[index(r1 + tap)]
                    s2, s3 = s2 + weight * values[index(r2 + tap)], s3 + weight * values[index(r3 + tap)]
                    s4, s5 = s4 + weight * values[index(r4 + tap)], s5 + weight * values[index(r5 + tap)]
                    s6, s7 = s6 + weight * values[index(r6 + tap)], s7 + weight * values[index(r7 + tap)]
            sums = s0, s1, s2, s3, s4, s5, s6, s7
            for pixel in range(8):
                store(target, writes[pixel] + output, maximum(sums[pixel], floor))


@kernel
def clear(values: Floats) -> None:
    for item in range(len(values)):
        values[item] = 0


@kernel
def solve(system: Floats2) -> None:
    """Replace the last column of positive definite equations by their solution. numba's own solver needs SciPy."""
    count = len(system)
    for pivot in range(count):
        for row in range(count):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(count + 1):
                    system[row, column] -= factor * system[pivot, column]
    for row in range(count):
        system[row, count] /= system[row, row]
