"""The default integrator: one hypothesis is followed, and a belief in it carries over from frame to frame."""

from __future__ import annotations

import math

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.cascade import Detection
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.filter_follower import FilterFollower
from edge_tld.tracking.parts import Followed, Verdict
from edge_tld.tracking.verify.verifier import Look, Verifier

MEMORY, BIAS = 3.5, -0.7
REPORT, TRUST = 0.5, 0.6
MARGIN, LOYALTY = 0.5, 3.0
PROBES = 1
PROMISE = 0.0
FRESH = 0.3
FAR = 0.3
SAME = 0.5
PATIENCE = 0.0
RISE = 0.0
AWAY = 0.0
STEADY = 9.0


class BeliefIntegrator:
    def __init__(self, follower: FilterFollower, verifier: Verifier) -> None:
        self._follower, self._verifier = follower, verifier
        self._belief = 1.0
        self._look: Look | None = None
        self._looked = False
        self._unseen = 0
        self._floor = 0.0
        self._predicted = None

    def assess(self, picture: Picture, followed: Followed | None) -> Verdict:
        if followed is None:
            self._look, self._belief = None, 0.0
            return Verdict(None, 0.0)
        self._looked = not (self._looked and self._belief > 0.95 and followed.strength > STEADY)
        if not self._looked:
            self._look = self._look._replace(followed=followed)
            return Verdict(followed.box, self._belief, True)
        self._look = self._verifier.look(picture, followed)
        odds = self._look.odds + BIAS + MEMORY * self._belief
        if self._unseen:
            odds += PATIENCE * min(self._unseen / 30, 1) + RISE * min(max(self._look.odds - self._floor, 0), 3) - AWAY * (_detour(followed.box, self._predicted) - 1)
        self._belief = _probability(odds)
        if self._belief < REPORT:
            self._unseen += 1
            self._floor += max(.1, 1 / self._unseen) * (self._look.odds - self._floor)
            return Verdict(None, self._belief)
        self._unseen = 0
        return Verdict(followed.box, self._belief, self._belief >= TRUST and not followed.failed)

    def integrate(self, picture: Picture, verdict: Verdict, detections: list[Detection], predicted: Box) -> Verdict:
        self._predicted = predicted
        if detections and (rival := self._best_rival(picture, detections, predicted)):
            self._follower.move_to(rival.followed.box)
            self._belief = min(_probability(rival.odds + BIAS + 1), FRESH)
            verdict = Verdict(None, self._belief)
        self._verifier.accept(self._look if verdict.trusted and self._looked else None)
        return verdict

    def _best_rival(self, picture: Picture, detections: list[Detection], predicted: Box) -> Look | None:
        """A detection that, once the filter has centred it, looks clearly more like the target than our own box."""
        own, best, bar = self._look, None, -math.inf
        if own:
            least = min(own.match.relative, self._belief + 0.5) + PROMISE
            detections = [
                one for one in detections if one.match.relative > least and one.box.overlap(own.followed.box) < SAME
            ]
            bar = own.odds + MARGIN + LOYALTY * self._belief - FAR * _detour(own.followed.box, predicted)
        for detection in sorted(detections, key=lambda one: -one.match.relative)[:PROBES]:
            look = self._verifier.look(picture, self._follower.probe(picture, detection.box, resize=False))
            odds = look.odds - FAR * _detour(look.followed.box, predicted)
            if odds > bar:
                best, bar = look, odds
        return best


def _detour(box: Box, predicted: Box) -> float:
    return math.log1p(box.distance(predicted) / predicted.side)


def _probability(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
