"""The detector: variance and ferns over tiles of windows, then the object model on the best few."""

from __future__ import annotations

import heapq
import operator
from typing import NamedTuple, Protocol

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.scanner import Scanner, Tile
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.learn.model import Match, ObjectModel


class Descriptor(Protocol):
    @property
    def size(self) -> int: ...

    def describe(self, picture: Picture, box: Box, vector: np.ndarray) -> None: ...


class Detection(NamedTuple):
    """A window that passed the first two stages, and the third stage's measure of it."""

    box: Box
    code: np.ndarray
    vector: np.ndarray
    match: Match


class Limits(NamedTuple):
    variance: float  # as a share of the target's
    score: float  # of the ferns
    per_tile: int
    per_frame: int  # windows that reach the third stage
    apart: int  # steps between two such windows of one tile


class Cascade:
    def __init__(self, scanner: Scanner, descriptor: Descriptor, model: ObjectModel, limits: Limits) -> None:
        self.scanner, self.model = scanner, model
        self._descriptor, self._limits = descriptor, limits
        self.target_variance = np.zeros(1, np.float32)

    def detect(self, picture: Picture, tiles: list[Tile]) -> list[Detection]:
        if not tiles:
            return []
        variance, score, per_tile, per_frame, apart = self._limits
        variance *= self.target_variance.item()
        proposals = (
            one for tile in tiles for one in self.scanner.scan(picture, tile, variance, score, per_tile, apart)
        )
        best = heapq.nlargest(per_frame, proposals, key=operator.attrgetter("score"))
        return [Detection(box, code, *self.examine(picture, box)) for _, box, code in best]

    def flat(self, picture: Picture, box: Box) -> bool:
        """Whether the first stage would reject this box."""
        return self.scanner.inspect(picture, box)[1] < self._limits.variance * self.target_variance.item()

    def examine(self, picture: Picture, box: Box) -> tuple[np.ndarray, Match]:
        """The third stage alone."""
        vector = np.zeros(self._descriptor.size, np.uint8)
        self._descriptor.describe(picture, box, vector)
        return vector, self.model.match(vector)

    def memory(self) -> dict[str, np.ndarray]:
        return {"variance": self.target_variance}
