"""The detector: variance and ferns over tiles of windows, then the object model on the best few."""

from __future__ import annotations

import operator
from typing import NamedTuple, Protocol

import numpy as np

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.detect.object_model import Match, ObjectModel
from edge_tld.tracking.detect.scanner import Scanner, Tile
from edge_tld.tracking.features.picture import Picture

_SCORE = operator.attrgetter("score")


class Descriptor(Protocol):
    def describe(self, picture: Picture, pose: Pose) -> np.ndarray: ...


class Detection(NamedTuple):
    """A window that passed the first two stages, and the third stage's measure of it."""

    pose: Pose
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
        proposals = [
            one
            for tile in tiles
            for one in self.scanner.scan(picture, tile, variance, score, per_tile, apart)
            if 0 <= one.pose.x <= picture.width and 0 <= one.pose.y <= picture.height
        ]
        proposals.sort(key=_SCORE, reverse=True)
        return [make(Detection, (pose, code, *self.examine(picture, pose))) for _, pose, code in proposals[:per_frame]]

    def flat(self, picture: Picture, pose: Pose) -> bool:
        """Whether the first stage would reject this box."""
        return self.scanner.inspect(picture, pose)[1] < self._limits.variance * self.target_variance.item()

    def examine(self, picture: Picture, pose: Pose) -> tuple[np.ndarray, Match]:
        """The third stage alone."""
        vector = self._descriptor.describe(picture, pose)
        return vector, self.model.match(vector)

    def memory(self) -> dict[str, np.ndarray]:
        return {"variance": self.target_variance}
