"""Kalal's integrator: the follower stands unless one better detection lies elsewhere."""

from __future__ import annotations

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.cascade import Cascade, Detection
from edge_tld.tracking.detect.clusters import Cluster, clusters, mean_box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.in_view import in_view
from edge_tld.tracking.parts import Followed, Verdict
from edge_tld.tracking.verify.third_stage import ThirdStage

APART, CLOSE = 0.5, 0.7  # overlaps with the followed box
FOLLOWER_VOTES = 10
WHOLE = 0.6  # share of a box in the frame, without which no window of the grid could be a positive
UNLIKE = 0.5  # relative similarity


class KalalIntegrator:
    """A track becomes valid, and teaches, once it looks like the early positives. A jump or a doubt ends that."""

    _background = 0.0  # relative similarity under which the followed box is dropped: Kalal never drops it

    def __init__(self, detector: Cascade, stage: ThirdStage) -> None:
        self._detector, self._stage = detector, stage
        self._valid = True

    def assess(self, picture: Picture, followed: Followed | None) -> Verdict:
        if followed is None or followed.failed:
            return Verdict(None, 0.0)
        _, match = self._detector.examine(picture, followed.box)
        if match.relative < self._background:
            return Verdict(None, match.conservative)
        return Verdict(followed.box, match.conservative, self._valid or match.conservative > self._stage.rules.valid)

    def integrate(self, picture: Picture, verdict: Verdict, detections: list[Detection], predicted: Box) -> Verdict:
        rules = self._stage.rules
        if rival := self._rival(verdict, clusters([one for one in detections if rules.accepts(one.match)])):
            verdict = Verdict(rival.box, rival.confidence, jumped=True)
        elif verdict.box is not None:
            box = self._refine(verdict.box, detections)
            verdict = Verdict(box, verdict.confidence, verdict.trusted and self._fit_to_teach(picture, box))
        self._valid = verdict.trusted
        return verdict

    def _rival(self, verdict: Verdict, found: list[Cluster]) -> Cluster | None:
        if box := verdict.box:
            found = [one for one in found if one.box.overlap(box) < APART and one.confidence > verdict.confidence]
        return found[0] if len(found) == 1 else None

    def _refine(self, box: Box, detections: list[Detection]) -> Box:
        accepts = self._stage.rules.accepts
        close = [one.box for one in detections if accepts(one.match) and one.box.overlap(box) > CLOSE]
        return mean_box([box] * FOLLOWER_VOTES + close)

    def _fit_to_teach(self, picture: Picture, box: Box) -> bool:
        if not in_view(picture, box, WHOLE) or self._detector.flat(picture, box):
            return False
        _, match = self._detector.examine(picture, box)
        return match.relative >= UNLIKE and match.negative >= self._stage.rules.known
