"""The default integrator: one hypothesis is followed, and a belief in it carries over from frame to frame."""

from __future__ import annotations

import math

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.cascade import Detection
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.filter_follower import FilterFollower
from edge_tld.tracking.parts import Followed, Verdict
from edge_tld.tracking.verify.verifier import Look, Verifier

MEMORY, BIAS = 4.0, -1.5
REPORT, TRUST = 0.5, 0.6
MARGIN, LOYALTY = 0.5, 3.0
PROBES = 1
PROMISE = 0.0
FRESH = 0.3
FAR = 0.3
SAME = 0.5


class BeliefIntegrator:
    def __init__(self, follower: FilterFollower, verifier: Verifier) -> None:
        self._follower, self._verifier = follower, verifier
        self._belief = 1.0
        self._look: Look | None = None

    def assess(self, picture: Picture, followed: Followed | None) -> Verdict:
        if followed is None:
            self._look, self._belief = None, 0.0
            return Verdict(None, 0.0)
        self._look = self._verifier.look(picture, followed)
        self._belief = _probability(self._look.odds + BIAS + MEMORY * self._belief)
        if self._belief < REPORT:
            return Verdict(None, self._belief)
        return Verdict(followed.box, self._belief, self._belief >= TRUST and not followed.failed)

    def integrate(self, picture: Picture, verdict: Verdict, detections: list[Detection], predicted: Box) -> Verdict:
        if detections and (rival := self._best_rival(picture, detections, predicted)):
            self._follower.move_to(rival.followed.box)
            self._belief = min(_probability(rival.odds + BIAS), FRESH)
            return Verdict(None, self._belief)
        if verdict.trusted and self._look:
            self._verifier.accept(self._look)
        return verdict

    def _best_rival(self, picture: Picture, detections: list[Detection], predicted: Box) -> Look | None:
        """A detection that, once the filter has centred it, looks clearly more like the target than the followed box."""
        own, best, bar = self._look, None, -math.inf
        if own:
            detections = [
                one
                for one in detections
                if one.match.relative > min(own.match.relative, self._belief + 0.2) + PROMISE
                and one.box.overlap(own.followed.box) < SAME
            ]
            bar = own.odds + MARGIN + LOYALTY * self._belief - _detour(own.followed.box, predicted)
        for detection in sorted(detections, key=lambda one: -one.match.relative)[:PROBES]:
            look = self._verifier.look(picture, self._follower.probe(picture, detection.box, resize=False))
            odds = look.odds - _detour(look.followed.box, predicted)
            if odds > bar:
                best, bar = look, odds
        return best


def _detour(box: Box, predicted: Box) -> float:
    return FAR * math.log1p(box.distance(predicted) / predicted.side)


def _probability(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
