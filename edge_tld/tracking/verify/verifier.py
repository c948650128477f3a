"""How much a box looks like the target, as log-odds."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.detect.cascade import Cascade
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.learn.model import Match
from edge_tld.tracking.parts import Followed

RATE = 0.064  # at which what is usual follows the target
# The weight of each cue.
STRENGTH, RIVALRY, RELATIVE, CONSERVATIVE, NOVELTY, COLOUR, OUTSIDE = 1.0, 1.8, 18.0, 9.1, 3.2, 1.0, 2.3
LONG_TRACK = 300  # frames learnt from, beyond which the data says no more about risk
MOST = 1.6  # no single look is surer than this


class Look(NamedTuple):
    followed: Followed
    vector: np.ndarray
    match: Match
    odds: float
    inside: float  # the share of the box that is in the picture


class Verifier:
    """The filter's peak cannot tell the target from a look-alike, so the object model has most of the say.

    Distance and colour are judged against what is usual for this target.
    """

    def __init__(self, detector: Cascade) -> None:
        self._detector = detector
        self._usual = np.array([0, 6.5, 0.2], np.float32)  # frames seen, distance to the model, colour contrast
        self.accepted: Look | None = None  # in this frame, for the P-expert

    def look(self, picture: Picture, followed: Followed) -> Look:
        box = followed.box
        vector, match = self._detector.examine(picture, box)
        _, usual_distance, usual_colour = self._usual.tolist()
        inside = box.share_within(picture.bounds)
        colour_kept = (followed.colour + 0.03) / (max(usual_colour, 0) + 0.03)
        odds = (
            STRENGTH * math.log(min(max(followed.strength, 0.1), 1.2))
            - RIVALRY * (followed.rivalry - 0.5)
            + RELATIVE * (match.relative - 0.55)
            + CONSERVATIVE * (match.conservative - 0.55)
            - NOVELTY * math.log((match.settled + 2) / (usual_distance + 2))
            + COLOUR * (min(max(colour_kept, -0.3), 1) - 1)
            - OUTSIDE * (1 - inside)
        )
        return Look(followed, vector, match, min(odds, MOST), inside)

    def reliability(self, followed: Followed, belief: float) -> float:
        """The log-odds that a reported box overlaps the truth by 0.3 or more, by logistic regression on benchmarks.

        A box that looks right may still be wrong, if the model has slid onto something else. That risk grows with
        how much the target changes, how long it has been learnt from, and how near a rival peak comes.
        """
        frames, distance, _ = self._usual.tolist()
        return 8.5 - 0.53 * distance - 0.77 * math.log1p(frames) - 4.0 * followed.rivalry + 0.65 * belief

    def accept(self, look: Look | None) -> None:
        self.accepted = look
        if look:
            count, distance, colour = self._usual.tolist()
            rate = max(RATE, 1 / (count + 2))
            distance, colour = (
                distance + rate * (look.match.settled - distance),
                colour + rate * (look.followed.colour - colour),
            )
            self._usual[:] = min(count + 1, LONG_TRACK), distance, colour

    def memory(self) -> dict[str, np.ndarray]:
        return {"usual": self._usual}
