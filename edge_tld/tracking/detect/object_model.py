"""The object model: a capped set of samples of the target, another of everything else, and their nearest neighbours."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import make
from edge_tld.tracking.kernel import Bytes, Bytes2, Floats, Floats2, f32, helper, kernel, scratch
from edge_tld.tracking.snapshot import VIEW_SHAPE

ADDED, _MATCHED = range(2)
EMPTY = -1
SAME_THING = 0.7  # of the distance to the nearest positive
_FAR = 255.0


class Match(NamedTuple):
    """Distances to the nearest positive, the nearest settled positive and the nearest negative."""

    positive: float
    settled: float
    negative: float
    slot: int = 0  # of that settled positive

    @property
    def relative(self) -> float:
        """TLD's relative similarity: over one half if the target is nearer than anything else."""
        return self.negative / (self.negative + self.positive + 1e-9)

    @property
    def conservative(self) -> float:
        return self.negative / (self.negative + self.settled + 1e-9)


class ObjectModel:
    """Each sample is a vector to compare, and the view that it came from.

    When a set is full, the sample that has gone longest without being anyone's nearest is dropped.
    The first positive, which the user chose, is never dropped.
    """

    def __init__(
        self, size: int, positives: int, negatives: int, settle_seconds: float = 0.0, keep_views: bool = True
    ) -> None:
        self._vectors = np.zeros((positives + negatives, size), np.uint8)
        self._views = np.zeros((keep_views * (positives + negatives), *VIEW_SHAPE), np.uint8)
        self._stamps = np.full((2, positives + negatives), EMPTY, np.float32)
        self._split, self._settle_seconds = positives, settle_seconds
        self._clock = np.zeros(1, np.float32)  # seconds that were learnt from

    def tick(self, seconds: float) -> None:
        self._clock[0] = self._clock.item() + seconds

    def match(self, vector: np.ndarray) -> Match:
        return make(Match, nearest(self._vectors, self._stamps, self._split, self._clock, self._settle_seconds, vector))

    def add(self, vector: np.ndarray, view: np.ndarray | None, positive: bool) -> None:
        if positive:
            first = int(self._stamps[ADDED, 0] != EMPTY)
            slot = first + int(self._stamps[_MATCHED, first : self._split].argmin())
        else:
            slot = self._split + int(self._stamps[_MATCHED, self._split :].argmin())
        self._vectors[slot, : len(vector)], self._stamps[:, slot] = vector, self._clock[0]
        if view is not None:
            self._views[slot] = view

    def anchor(self, vector: np.ndarray, view: np.ndarray) -> None:
        """A new first positive. The old one stays as any other."""
        self.add(self._vectors[0], self._views[0], positive=True)
        self.drop_negatives(vector)
        self._vectors[0], self._views[0] = vector, view

    def drop_negatives(self, vector: np.ndarray) -> None:
        """Those that were really this sample of the target."""
        distances = np.abs(self._vectors[self._split :].astype(np.int16) - vector).mean(axis=1)
        self._stamps[:, self._split :][:, distances < SAME_THING * self.match(vector).positive] = EMPTY

    def clear(self) -> None:
        self._stamps[:] = EMPTY

    def view(self, slot: int) -> tuple[float, np.ndarray]:
        """When a sample was added, and its view: all zero if it came from a file of format 1."""
        return self._stamps.item(ADDED, slot), self._views[slot]

    def samples(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The live vectors and their stamps, and the slot at which the negatives begin."""
        return self._vectors, self._stamps, self._split

    def newest_positive(self, before: float) -> int:
        added = self._stamps[ADDED, : self._split]
        return int(np.where(added < before, added, EMPTY).argmax())

    def views(self) -> tuple[np.ndarray, np.ndarray]:
        """Copies of the positives' views and the negatives', oldest first."""
        order = np.argsort(self._stamps[ADDED], kind="stable")
        order = order[(self._views[order, -1, -1] > 0) & (self._stamps[ADDED, order] != EMPTY)]
        return self._views[order[order < self._split]], self._views[order[order >= self._split]]

    def memory(self) -> dict[str, np.ndarray]:
        return {"vectors": self._vectors, "stamps": self._stamps, "clock": self._clock}


@helper
def choose_nearest(
    distances: np.ndarray, far: float, stamps: np.ndarray, split: int, now: float, settled_by: float
) -> tuple[float, float, float, int]:
    """A `Match`, with `far` for an empty set. The nearest of each set is stamped as matched now."""
    positive = settled = negative = far
    best_positive = best_negative = EMPTY
    best_settled = 0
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
            if stamps[ADDED, slot] <= settled_by and distance < settled:
                settled, best_settled = distance, slot
    for slot in (best_positive, best_negative):
        if slot != EMPTY:
            stamps[_MATCHED, slot] = now
    return positive, settled, negative, best_settled


@kernel
def nearest(
    vectors: Bytes2, stamps: Floats2, split: int, clock: Floats, settle_seconds: float, vector: Bytes
) -> tuple[float, float, float, int]:
    """A `Match` by mean absolute differences."""
    distances = scratch(len(vectors), np.float32)
    for slot in range(len(vectors)):
        if stamps[ADDED, slot] != EMPTY:
            distance = np.int32(0)
            for item in range(len(vector)):
                distance = np.int32(distance + abs(np.int32(np.int32(vectors[slot, item]) - np.int32(vector[item]))))
            distances[slot] = f32(distance) / f32(len(vector))
    return choose_nearest(distances, f32(_FAR), stamps, split, clock[0], max(clock[0] - settle_seconds, f32(0)))
