"""The dense arithmetic that the networks, the correlation filter and the alignments share."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Floats, Floats2, Floats3, Floats4, flat, index, kernel, scratch
from edge_tld.tracking.lanes import LANES, load, maximum, store

NO_FLOOR = -3e38


@kernel
def convolve(
    source: Floats3, weights: Floats4, bias: Floats, stride: int, floor: float, margin: int, target: Floats3
) -> None:
    """Fill the first channels of `target`, inside its margin, with no value under `floor`. A floor of zero is a ReLU.

    Pictures are (rows, columns, channels) and weights (rows, columns, inputs, outputs). The outputs, and the pixels
    to fill, must be multiples of eight: eight pixels at a time share each load of the weights.
    """
    taps_down, taps_across, inputs, outputs = weights.shape
    rows, columns = target.shape[0] - 2 * margin, target.shape[1] - 2 * margin
    reads, writes = scratch(rows * columns, np.int64), scratch(rows * columns, np.int64)
    for row in range(rows):
        for column in range(columns):
            reads[row * columns + column] = (row * source.shape[1] + column) * stride * inputs
            writes[row * columns + column] = ((row + margin) * target.shape[1] + column + margin) * target.shape[2]
    values, run = flat(source), taps_across * inputs
    for first in range(0, len(reads), 8):
        r0, r1, r2, r3 = reads[first], reads[first + 1], reads[first + 2], reads[first + 3]
        r4, r5, r6, r7 = reads[first + 4], reads[first + 5], reads[first + 6], reads[first + 7]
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
                store(target, writes[first + pixel] + output, maximum(sums[pixel], floor))


@kernel
def dense(source: Floats, weights: Floats2, bias: Floats, floor: float, sums: Floats) -> None:
    for output in range(len(bias)):
        total = bias[output]
        for item in range(len(source)):
            total += weights[output, item] * source[item]
        sums[output] = max(total, floor)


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
