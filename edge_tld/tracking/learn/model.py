"""The object model: a capped set of vectors of the target, another of everything else, and their nearest neighbours."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.kernel import Bytes, Bytes2, Ints, Ints2, f32, helper, kernel

SETTLED = 16  # frames that a positive must have survived to count as conservative
ADDED, _MATCHED = range(2)
EMPTY = -1
_FAR = 1 << 17


class Match(NamedTuple):
    """Distances to the nearest positive, the nearest settled positive and the nearest negative."""

    positive: float
    settled: float
    negative: float

    @property
    def relative(self) -> float:
        """TLD's relative similarity: over one half if the target is nearer than anything else."""
        return self.negative / (self.negative + self.positive + 1e-9)

    @property
    def conservative(self) -> float:
        return self.negative / (self.negative + self.settled + 1e-9)


class ObjectModel:
    """When a set is full, the sample that has gone longest without being anyone's nearest is dropped.

    The first positive, which the user chose, is never dropped.
    """

    def __init__(self, size: int, positives: int, negatives: int) -> None:
        self._vectors = np.zeros((positives + negatives, size), np.uint8)
        self._stamps = np.full((2, positives + negatives), EMPTY, np.int32)
        self._split = positives
        self._clock = np.zeros(1, np.int32)  # frames that taught something

    def tick(self) -> None:
        self._clock[0] += 1

    def match(self, vector: np.ndarray) -> Match:
        return Match(*nearest(self._vectors, self._stamps, self._split, self._clock, SETTLED, vector))

    def add(self, vector: np.ndarray, positive: bool) -> None:
        if positive:
            first = int(self._stamps[ADDED, 0] != EMPTY)
            slot = first + int(self._stamps[_MATCHED, first : self._split].argmin())
        else:
            slot = self._split + int(self._stamps[_MATCHED, self._split :].argmin())
        self._vectors[slot, : len(vector)] = vector
        self._stamps[:, slot] = self._clock[0]

    def memory(self) -> dict[str, np.ndarray]:
        return {"vectors": self._vectors, "stamps": self._stamps, "clock": self._clock}


@helper
def choose_nearest(
    distances: np.ndarray, far: float, stamps: np.ndarray, split: int, now: int, settled_by: int
) -> tuple[float, float, float]:
    """The three distances of a `Match`, `far` for an empty set. The nearest of each set is stamped as matched now."""
    positive = settled = negative = far
    best_positive = best_negative = EMPTY
    for slot in range(len(distances)):
        if stamps[ADDED, slot] == EMPTY:
            continue
        distance = distances[slot]
        if slot >= split:
            if distance < negative:
                negative, best_negative = distance, slot
        else:
            if distance < positive:
                positive, best_positive = distance, slot
            if stamps[ADDED, slot] <= settled_by:
                settled = min(settled, distance)
    for slot in (best_positive, best_negative):
        if slot != EMPTY:
            stamps[_MATCHED, slot] = now
    return positive, settled, negative


@kernel
def nearest(
    vectors: Bytes2, stamps: Ints2, split: int, clock: Ints, settled_age: int, vector: Bytes
) -> tuple[float, float, float]:
    """Mean absolute differences for a `Match`."""
    distances = np.empty(len(vectors), np.int32)
    for slot in range(len(vectors)):
        if stamps[ADDED, slot] != EMPTY:
            distance = np.int32(0)
            for item in range(len(vector)):
                distance = np.int32(distance + abs(np.int32(np.int32(vectors[slot, item]) - np.int32(vector[item]))))
            distances[slot] = distance
    now, size = clock[0], f32(len(vector))
    positive, settled, negative = choose_nearest(distances, _FAR, stamps, split, now, max(now - settled_age, 0))
    return f32(positive) / size, f32(settled) / size, f32(negative) / size
