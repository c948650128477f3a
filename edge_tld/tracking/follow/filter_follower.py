"""The default follower: the masked filter for position, the template for size, and the failure test."""

from __future__ import annotations

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.failure import FailureTest
from edge_tld.tracking.follow.masked_filter import MaskedFilter
from edge_tld.tracking.follow.size import SizeEstimator
from edge_tld.tracking.parts import Followed, Verdict

LEAD = 0.5  # share of the expected motion that the window moves by; the velocity of a shaken camera overshoots
YOUNG = 10  # frames that all teach
SMALLEST_SIDE = 4.0


class FilterFollower:
    """It goes on following while in doubt, but learns nothing and keeps its size."""

    def __init__(
        self, filter: MaskedFilter, size: SizeEstimator, failure: FailureTest, learn_every: int, size_every: int
    ) -> None:
        self._filter, self._size, self._failure = filter, size, failure
        self._learn_every, self._size_every = learn_every, size_every
        self._box: Box | None = None
        self._found: Box | None = None  # what the filter's buffers show
        self._peak = 0.0
        self._frames = self._since_lesson = 0
        self._sized = False

    def start(self, picture: Picture, box: Box) -> None:
        self._filter.start(picture, box)
        self._size.start(picture, box)
        self._box = box

    def follow(self, picture: Picture, dx: float, dy: float) -> Followed | None:
        self._frames += 1
        if self._box is None:
            return None
        followed = self.probe(picture, self._box.moved(LEAD * dx, LEAD * dy), self._frames % self._size_every == 0)
        self._box = Box.around(*followed.box.centre, self._box.w, self._box.h)
        return followed

    def probe(self, picture: Picture, box: Box, resize: bool) -> Followed:
        """The best match near a box."""
        box, self._peak, colour, rivalry = self._filter.locate(picture, box)
        if resize:
            box = self._size.refine(picture, box)
        self._found, self._sized = _within(picture, box), resize
        usual = self._failure.mean
        return Followed(self._found, self._failure.fails(self._peak), self._peak / usual if usual else 1.0, colour, rivalry)

    def move_to(self, box: Box) -> None:
        self._box = box

    def settle(self, picture: Picture, verdict: Verdict) -> None:
        if verdict.box is None:
            return
        self._box = verdict.box
        if verdict.box is not self._found:
            return
        # A low peak that the verifier vouches for still enters the history, or the test could never pass again.
        self._failure.record(self._peak)
        self._since_lesson += 1
        if not verdict.trusted:
            return
        if self._sized:
            self._size.learn()
        if self._since_lesson >= self._learn_every or self._frames < YOUNG:
            self._filter.learn()
            self._since_lesson = 0

    def forget_position(self) -> None:
        self._box = None


def _within(picture: Picture, box: Box) -> Box:
    """The centre stays in the picture, and the size between a speck and twice the picture."""
    x, y = box.centre
    w, h = min(max(box.w, SMALLEST_SIDE), 2 * picture.width), min(max(box.h, SMALLEST_SIDE), 2 * picture.height)
    return Box.around(min(max(x, 0.0), picture.width), min(max(y, 0.0), picture.height), w, h)
