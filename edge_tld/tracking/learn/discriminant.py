"""Fisher's linear discriminant between the object model's two sets, with each component taken on its own.

The nearest neighbour needs a stored view much like this one. This weighs what all the target's views have in common,
so it still knows a target that has changed.
"""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.detect.object_model import ADDED, EMPTY
from edge_tld.tracking.features.appearance import Appearance
from edge_tld.tracking.kernel import Bytes, Bytes2, Floats2, f32, kernel, scratch

SIZE = Appearance.size
LEAST_VARIANCE = 20.0  # a few samples may agree by chance


@kernel
def project(vectors: Bytes2, stamps: Floats2, positives: int, vector: Bytes) -> float:
    """Where a vector lies on the line from the negatives' mean, at zero, to the positives', at one."""
    means, squares = scratch((2, SIZE), np.float32), scratch((2, SIZE), np.float32)
    for kind in range(2):
        first, end = (0, positives) if kind else (positives, len(vectors))
        count = f32(0)
        for item in range(SIZE):
            means[kind, item] = squares[kind, item] = f32(0)
        for slot in range(first, end):
            if stamps[ADDED, slot] != EMPTY:
                count += f32(1)
                for item in range(SIZE):
                    value = f32(vectors[slot, item]) - f32(128)
                    means[kind, item] += value
                    squares[kind, item] += value * value
        share = f32(1) / max(count, f32(1))
        for item in range(SIZE):
            means[kind, item] *= share
            squares[kind, item] *= share
    along, length = f32(0), f32(1e-6)
    for item in range(SIZE):
        other, target = means[0, item], means[1, item]
        variance = squares[0, item] - other * other + squares[1, item] - target * target + f32(LEAST_VARIANCE)
        weight = (target - other) / variance
        along += weight * (f32(vector[item]) - f32(128) - other)
        length += weight * (target - other)
    return along / length
