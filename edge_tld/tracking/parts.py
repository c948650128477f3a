"""The blocks of the papers' diagram, and what passes between them. A preset chooses one of each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.cascade import Cascade, Detection
from edge_tld.tracking.detect.scanner import Tile
from edge_tld.tracking.features.picture import Picture


class Followed(NamedTuple):
    box: Box
    failed: bool  # by the follower's own test
    strength: float = 1.0  # the peak, against its recent mean
    colour: float = 0.0  # how much more the box has the target's colours than its surroundings have
    rivalry: float = 0.0  # the next highest peak, against this one
    steady: bool = False  # so like the last frame, which was checked, that this one need not be


class Verdict(NamedTuple):
    box: Box | None  # None if the target is not seen
    confidence: float
    trusted: bool = False  # sure enough to learn from
    jumped: bool = False  # the box does not continue the track
    doubtful: bool = False  # reported, but worth a search nearby


class Follower(Protocol):
    def start(self, picture: Picture, box: Box) -> None: ...

    def follow(self, picture: Picture, dx: float, dy: float) -> Followed | None:
        """One frame on. The Kalman filter expects a motion of (dx, dy)."""

    def settle(self, picture: Picture, verdict: Verdict) -> None:
        """Take up the integrator's answer, and learn from it if it is trusted."""

    def forget_position(self) -> None: ...


class Search(Protocol):
    def tiles(self, picture: Picture, verdict: Verdict, predicted: Box) -> list[Tile]:
        """Where the detector looks in this frame, given the verdict on the follower alone."""


class Integrator(Protocol):
    def assess(self, picture: Picture, followed: Followed | None) -> Verdict:
        """The verdict on the follower alone."""

    def integrate(self, picture: Picture, verdict: Verdict, detections: list[Detection], predicted: Box) -> Verdict: ...


class Experts(Protocol):
    def start(self, picture: Picture, box: Box) -> None: ...

    def teach(self, picture: Picture, verdict: Verdict, detections: list[Detection]) -> None: ...


class Remembers(Protocol):
    def memory(self) -> dict[str, np.ndarray]:
        """The live arrays that hold all that has been learnt. Their names and shapes are part of the file format."""


@dataclass(frozen=True, slots=True)
class Parts:
    follower: Follower
    search: Search
    detector: Cascade
    integrator: Integrator
    experts: Experts
    learners: Mapping[str, Remembers]
