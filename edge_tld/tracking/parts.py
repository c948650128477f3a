"""The blocks of the papers' diagram, and what passes between them. A preset chooses one of each."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from edge_tld.tracking.box import Pose, Similarity
from edge_tld.tracking.result import Reason

if TYPE_CHECKING:
    from edge_tld.tracking.detect.cascade import Cascade, Detection
    from edge_tld.tracking.detect.object_model import Match
    from edge_tld.tracking.detect.scanner import Tile
    from edge_tld.tracking.features.picture import Picture
    from edge_tld.tracking.follow.alignment import Alignment
    from edge_tld.tracking.follow.masked_filter import Peak, Response
    from edge_tld.tracking.networks.refiner import Refinement


class Prediction(NamedTuple):
    """Where the target should be in this frame."""

    seconds: float  # since the last frame
    pose: Pose  # if it kept its course over the ground
    held: Pose  # where it was last trusted: still right if the camera has been following it
    drift: complex = 0j  # how far a target that was seen in the last frame should have moved
    camera: Similarity | None = None  # what the camera has done since the last frame, as far as is known
    upset: bool = False  # the picture has jumped, so only `pose` says where to look
    placed: bool = True  # this is the scene in which the target was last trusted
    sized: bool = True  # it has been trusted in this camera, so its size and heading are known
    new_ground: float = 0.0  # share of the picture that has just come into view
    recoloured: bool = False  # the same scene is suddenly in colours that no tone can undo
    familiar: float = 1.0  # from 0 to 1, how like that in which the target was last trusted the scene is


class Followed(NamedTuple):
    pose: Pose
    failed: bool  # by the follower's own test
    strength: float = 1.0  # the peak, against its recent mean
    steady: bool = False  # so like the last frame that was checked that this one need not be
    crossing: bool = False  # a look-alike overlaps it, and only their courses tell them apart
    ambiguous: bool = False  # and those do not
    peak: Peak | None = None  # that it stands on
    palette: float = 1.0  # how much of the target's colours it has; not measured if it is steady
    response: Response | None = None
    alignment: Alignment | None = None
    look_alike: Pose | None = None  # one that has crossed its path, and is known by its course


class Look(NamedTuple):
    """The verifier's measure of one box."""

    followed: Followed
    odds: float  # logarithm of the odds that it is the target
    inside: float = 1.0  # share of it that is in the picture
    covered: float = 0.0
    identity: float = 0.0  # log-odds by the networks and the peaks, without the object model, over the last moment
    cues: Mapping[str, float] | None = None  # these four are None if the check was skipped
    vector: np.ndarray | None = None
    match: Match | None = None
    refinement: Refinement | None = None


class Assessment(NamedTuple):
    """Of the followed box alone, before any search."""

    look: Look | None
    plausible: bool
    doubtful: bool = False  # plausible, but worth a search nearby
    unproven: bool = False  # plausible, but the target may yet be elsewhere


class Learning(enum.IntEnum):
    NOTHING = 0
    SHORT_TERM = 1  # the follower alone
    EVERYTHING = 2


class Verdict(NamedTuple):
    pose: Pose | None  # None if the target is not seen
    confidence: float
    reason: Reason | None = None  # why not
    jump: Pose | None = None  # the follower starts again from here
    abandon: bool = False  # the follower lets go of its box
    sample: Look | None = None  # the look that the verdict rests on
    learning: Learning = Learning.NOTHING  # from that sample
    on_probation: bool = False  # it has been found again, and has yet to prove itself
    undo: bool = False  # it did not: what was learnt from it is taken back


class Follower(Protocol):
    def start(self, picture: Picture, pose: Pose) -> None: ...

    def follow(self, picture: Picture, prediction: Prediction) -> Followed | None: ...

    def update(self, picture: Picture, verdict: Verdict, seconds: float) -> None: ...

    def forget_position(self) -> None: ...


class Search(Protocol):
    def tiles(self, picture: Picture, assessment: Assessment, prediction: Prediction) -> list[Tile]:
        """Where the detector looks in this frame."""


class Integrator(Protocol):
    def start(self, confirmed: bool) -> None:
        """Begin on a box that is known to be the target, or on none."""

    def assess(self, picture: Picture, followed: Followed | None, prediction: Prediction) -> Assessment: ...

    def integrate(
        self, picture: Picture, assessment: Assessment, detections: list[Detection], prediction: Prediction
    ) -> Verdict: ...


class Experts(Protocol):
    def start(self, picture: Picture, pose: Pose) -> None: ...

    def recall(self, view: np.ndarray, positive: bool) -> None:
        """Learn from a saved view. The first is of the target as it was chosen."""

    def correct(self, picture: Picture, pose: Pose) -> None:
        """Learn from a box that is known to be the target, as it is now to be framed."""

    def teach(self, picture: Picture, verdict: Verdict, detections: list[Detection], seconds: float) -> None: ...


class Remembers(Protocol):
    def memory(self) -> dict[str, np.ndarray]:
        """The live arrays that hold what has been learnt."""


@dataclass(frozen=True, slots=True)
class Parts:
    follower: Follower
    search: Search
    detector: Cascade
    integrator: Integrator
    experts: Experts
    heirs: Mapping[str, Remembers]  # the parts that a file of format 1 has arrays for
