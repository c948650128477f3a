"""The KCF paper's tracking module (section 3.2): KCF behind the failure test."""

from __future__ import annotations

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.failure import FailureTest
from edge_tld.tracking.follow.in_view import in_view
from edge_tld.tracking.follow.kcf import Kcf
from edge_tld.tracking.parts import Followed, Verdict

RATE = 0.02
LEAST_PEAK = 0.2  # the test has no history on the first frame, and an unsteady one can put its threshold under zero


class KcfFollower:
    """After a failure it goes on looking for its peak, as in the paper's figure 8, but learns nothing."""

    def __init__(self, kcf: Kcf, failure: FailureTest) -> None:
        self._kcf, self._failure = kcf, failure
        self._box: Box | None = None
        self._peak = 0.0

    def start(self, picture: Picture, box: Box) -> None:
        self._kcf.learn(picture, box, rate=1.0)
        self._box = box

    def follow(self, picture: Picture, dx: float, dy: float) -> Followed | None:
        if self._box is None:
            return None
        box, self._peak = self._kcf.locate(picture, self._box)
        if not in_view(picture, box):
            return None
        self._box = box
        return Followed(box, failed=self._peak < LEAST_PEAK or self._failure.fails(self._peak))

    def settle(self, picture: Picture, verdict: Verdict) -> None:
        if verdict.box is None:
            return
        if verdict.jumped:
            self.start(picture, verdict.box)
        else:
            self._box = verdict.box
            self._kcf.learn(picture, verdict.box, RATE)
            self._failure.record(self._peak)

    def forget_position(self) -> None:
        self._box = None
