"""The default integrator: one hypothesis is followed, and a belief in it carries over from frame to frame.

Weights are in log-odds. What is followed, what is reported and what is learnt each have a bar of their own.
"""

from __future__ import annotations

import math

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.cascade import Detection
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.filter_follower import FilterFollower
from edge_tld.tracking.parts import Followed, Verdict
from edge_tld.tracking.verify.verifier import Look, Verifier

BIAS, MEMORY = -0.4, 4.0  # the prior, and the weight of the last frame's belief
REPORT, SURE, CERTAIN = 0.5, 0.7, 0.9  # beliefs at which a box is reported, needs no search, and may go unchecked
PATIENCE, PATIENCE_FRAMES = 1.5, 30  # a target that has been away has changed, so a little less is asked of it
DETOUR = 0.4  # against a box far from the prediction
MARGIN, LOYALTY = 0.3, 2.2  # by which a rival must beat the followed box, and by how much more if that is believed
FRESH = 0.43  # the most that is believed of a rival until the next frame confirms it
ABSENCE, PROBATION = 10, 15  # after this many frames away, for this many only a good likeness is learnt from
LEAST_INSIDE = 0.85  # beyond the frame there is only its repeated border to learn
SAME_PLACE = 0.5  # overlap


class BeliefIntegrator:
    def __init__(self, follower: FilterFollower, verifier: Verifier) -> None:
        self._follower, self._verifier = follower, verifier
        self._belief = 1.0
        self._look: Look | None = None  # the latest at the followed box
        self._detour = 0.0
        self._unseen = self._probation = 0

    def assess(self, picture: Picture, followed: Followed | None) -> Verdict:
        if followed is None:
            self._look, self._belief = None, 0.0
            return Verdict(None, 0.0)
        if not (self._look and followed.steady and self._belief > CERTAIN):
            self._look = self._verifier.look(picture, followed)
            self._belief = _probability(self._look.odds + self._prior())
        if self._belief < REPORT:
            self._unseen += 1
            return Verdict(None, self._belief)
        self._probation = PROBATION if self._unseen > ABSENCE else max(self._probation - 1, 0)
        self._unseen = 0
        trusted = not followed.failed and self._worth_learning(self._look)
        confidence = _probability(self._verifier.reliability(followed, self._belief))
        return Verdict(followed.box, confidence, trusted, doubtful=self._belief < SURE)

    def integrate(self, picture: Picture, verdict: Verdict, detections: list[Detection], predicted: Box) -> Verdict:
        own = self._look
        if own and (detections or self._unseen):
            self._detour = _detour(own.followed.box, predicted)
        if detections and (rival := self._rival(picture, detections, predicted)):
            self._follower.move_to(rival.followed.box)
            self._belief = min(_probability(rival.odds + BIAS + 1), FRESH)
            self._detour, self._unseen = _detour(rival.followed.box, predicted), max(self._unseen, 1)
            verdict = Verdict(None, self._belief)
        self._verifier.accept(own if verdict.trusted and own and own.followed.box is verdict.box else None)
        return verdict

    def _prior(self) -> float:
        prior = BIAS + MEMORY * self._belief
        if self._unseen:
            prior += PATIENCE * min(self._unseen / PATIENCE_FRAMES, 1) - self._detour
        return prior

    def _worth_learning(self, look: Look) -> bool:
        return look.inside >= LEAST_INSIDE and (not self._probation or look.odds > 0)

    def _rival(self, picture: Picture, detections: list[Detection], predicted: Box) -> Look | None:
        """The best detection elsewhere if, once the filter has centred it, it clearly beats the followed box."""
        own, bar = self._look, -math.inf
        if own:
            box, least = own.followed.box, min(own.match.relative, self._belief + 0.5)
            detections = [one for one in detections if one.match.relative > least and one.box.overlap(box) < SAME_PLACE]
            bar = own.odds - self._detour + MARGIN + LOYALTY * self._belief
        if not detections:
            return None
        best = max(detections, key=lambda one: one.match.relative)
        look = self._verifier.look(picture, self._follower.probe(picture, best.box))
        return look if look.odds - _detour(look.followed.box, predicted) > bar else None


def _detour(box: Box, predicted: Box) -> float:
    return DETOUR * math.log1p(box.distance(predicted) / predicted.side)


def _probability(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
