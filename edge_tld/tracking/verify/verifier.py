"""How much a box looks like the target, as log-odds."""

from __future__ import annotations

import math
import operator
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.detect.cascade import Cascade
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.learn.model import Match
from edge_tld.tracking.parts import Followed

RATE = 0.05
WEIGHTS = (-4.9, 3.0, 12.0, 0, 0, 0, 0, 0, 0, 0)


class Look(NamedTuple):
    followed: Followed
    vector: np.ndarray
    match: Match
    odds: float
    cues: tuple


class Verifier:
    def __init__(self, detector: Cascade) -> None:
        self._detector = detector
        self._usual = np.array([0, 0.6, 7.0, 0.2], np.float32)
        self.accepted: tuple[np.ndarray, Match]

    def look(self, picture: Picture, followed: Followed) -> Look:
        vector, match = self._detector.examine(picture, followed.box)
        _, relative, distance, colour = self._usual.tolist()
        cues = (
            1.0,
            math.log(min(max(followed.strength, 0.1), 1.2)),
            match.relative,
            match.conservative,
            relative,
            math.log(match.settled + 2),
            math.log(distance + 2),
            followed.colour,
            colour,
            min(max((followed.colour + 0.03) / (max(colour, 0) + 0.03), -0.3), 1),
        )
        return Look(followed, vector, match, sum(map(operator.mul, cues, WEIGHTS)), cues)

    def accept(self, look: Look) -> None:
        self.accepted = look.vector, look.match
        count, *usual = self._usual.tolist()
        rate = max(RATE, 1 / (count + 2))
        seen = look.match.conservative, look.match.settled, look.followed.colour
        self._usual[:] = [
            min(count + 1, 100),
            *[old + rate * (new - old) for old, new in zip(usual, seen, strict=True)],
        ]

    def memory(self) -> dict[str, np.ndarray]:
        return {"usual": self._usual}
