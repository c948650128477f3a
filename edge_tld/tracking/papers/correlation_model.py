"""The object model as both papers measure it: by the correlation coefficient."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.detect.object_model import ADDED, EMPTY, Match, ObjectModel, choose_nearest
from edge_tld.tracking.kernel import Bytes, Bytes2, Floats, Floats2, f32, kernel, scratch


class CorrelationModel(ObjectModel):
    """A distance is (1 - correlation) / 2, and the settled positives are the earlier half."""

    def __init__(self, size: int, positives: int, negatives: int) -> None:
        super().__init__(size, positives, negatives)
        self._halfway = np.zeros(1, np.float32)  # when the last of that half was added

    def match(self, vector: np.ndarray) -> Match:
        return Match(*most_correlated(self._vectors, self._stamps, self._split, self._clock, self._halfway, vector))

    def add(self, vector: np.ndarray, view: np.ndarray | None, positive: bool) -> None:
        super().add(vector, view, positive)
        if positive:
            added = self._stamps[ADDED, : self._split]
            added = np.sort(added[added != EMPTY])
            self._halfway[0] = added[(len(added) - 1) // 2]

    def memory(self) -> dict[str, np.ndarray]:
        return {**super().memory(), "halfway": self._halfway}


@kernel
def most_correlated(
    vectors: Bytes2, stamps: Floats2, split: int, clock: Floats, halfway: Floats, vector: Bytes
) -> tuple[float, float, float, int]:
    """The LBP paper's equations 4 and 5, in whole numbers up to the root. A flat vector correlates with nothing."""
    size = len(vector)
    total = squares = np.int64(0)
    for item in range(size):
        total, squares = total + np.int64(vector[item]), squares + np.int64(vector[item]) ** 2
    spread = f32(size * squares - total * total)
    distances = scratch(len(vectors), np.float32)
    for slot in range(len(vectors)):
        if stamps[ADDED, slot] != EMPTY:
            its_total = its_squares = products = np.int32(0)
            for item in range(size):
                value = np.int32(vectors[slot, item])
                its_total = np.int32(its_total + value)
                its_squares = np.int32(its_squares + value * value)
                products = np.int32(products + value * np.int32(vector[item]))
            its_spread = f32(size * its_squares - np.int64(its_total) * its_total)
            correlation = f32(size * products - total * its_total) / np.sqrt(max(spread * its_spread, f32(1)))
            distances[slot] = max(f32(0.5) - f32(0.5) * correlation, f32(0))
    return choose_nearest(distances, f32(1), stamps, split, clock[0], halfway[0])
