"""The default follower: the masked filter for position, the template for size, and the failure test."""

from __future__ import annotations

from typing import NamedTuple

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.failure import FailureTest
from edge_tld.tracking.follow.masked_filter import MaskedFilter
from edge_tld.tracking.follow.size import SizeEstimator
from edge_tld.tracking.inputs import MIN_BOX_SIDE
from edge_tld.tracking.parts import Followed, Verdict

LEAD = 0.55  # share of the expected motion that the window moves by; the velocity of a shaken camera overshoots
YOUNG = 10  # frames that are all checked and all teach
STEADY = 0.88  # a weaker peak than this, against the usual, means that the target is changing
LEASH = 1.2  # how far the size may stray while the target is not seen
FIRST_PEAK = 0.6  # what a new frame's peak is expected to be, against that of the frame learnt from


class Pace(NamedTuple):
    """How much is left undone while nothing changes."""

    learn_every: int  # frames; twice as often while the target changes
    rest: int  # frames in a row that may go without sizing or verifying
    calm: float  # the change of size in a frame below which they may


class FilterFollower:
    """It goes on following while in doubt, but then learns nothing."""

    def __init__(self, filter: MaskedFilter, size: SizeEstimator, failure: FailureTest, pace: Pace) -> None:
        self._filter, self._size, self._failure, self._pace = filter, size, failure, pace
        self._box: Box | None = None
        self._side = 0.0  # of the last box that was seen or jumped to
        self._found: Followed | None = None  # what the filter's buffers show, if it is the followed box
        self._peak = 0.0
        self._frames = self._since_lesson = self._rests_left = 0

    def start(self, picture: Picture, box: Box) -> None:
        self._filter.start(picture, box)
        self._size.start(picture, box)
        self._failure.record(FIRST_PEAK * self._filter.locate(picture, box)[1])
        self.move_to(box)

    def follow(self, picture: Picture, dx: float, dy: float) -> Followed | None:
        self._frames += 1
        if self._box is None:
            return None
        box, failed, strength, colour, rivalry = self._locate(picture, self._box.moved(LEAD * dx, LEAD * dy))
        self._box = box
        steady = self._rests_left > 0 and strength > STEADY
        if steady:
            self._rests_left -= 1
        else:
            box = _within(picture, self._size.refine(picture, box))
            calm = max(abs(box.w / self._box.w - 1), abs(box.h / self._box.h - 1)) < self._pace.calm
            self._rests_left = self._pace.rest if calm and self._frames >= YOUNG else 0
        self._found = Followed(box, failed, strength, colour, rivalry, steady)
        return self._found

    def probe(self, picture: Picture, box: Box) -> Followed:
        """The best match near a box. The follower stays where it is."""
        self._found = None
        return Followed(*self._locate(picture, box))

    def move_to(self, box: Box) -> None:
        self._box, self._side = box, box.side

    def settle(self, picture: Picture, verdict: Verdict) -> None:
        found = self._found
        if verdict.box is not None:
            self.move_to(verdict.box)
            if found:
                self._learn(found, verdict.trusted)
            return
        self._rests_left = 0
        if found and self._box and 1 / LEASH < found.box.side / self._side < LEASH:
            self._box = self._box.scaled(found.box.side / self._box.side)

    def forget_position(self) -> None:
        self._box = self._found = None

    def _locate(self, picture: Picture, box: Box) -> tuple[Box, bool, float, float, float]:
        box, self._peak, colour, rivalry = self._filter.locate(picture, box)
        usual = self._failure.mean
        strength = self._peak / usual if usual else 1.0
        return _within(picture, box), self._failure.fails(self._peak), strength, colour, rivalry

    def _learn(self, found: Followed, trusted: bool) -> None:
        # A low peak that the verifier vouches for still enters the history, or the test could never pass again.
        self._failure.record(self._peak)
        self._since_lesson += 1 if found.strength > STEADY else 2
        if not trusted:
            return
        if not found.steady:
            self._size.learn()
        if self._since_lesson >= self._pace.learn_every or self._frames < YOUNG:
            self._filter.learn()
            self._since_lesson = 0


def _within(picture: Picture, box: Box) -> Box:
    """The centre stays in the picture, and the size between a speck and twice the picture."""
    (x, y), (_, _, w, h), (_, _, width, height) = box.centre, box, picture
    if 0 <= x <= width and 0 <= y <= height and MIN_BOX_SIDE <= w <= 2 * width and MIN_BOX_SIDE <= h <= 2 * height:
        return box
    w, h = min(max(w, MIN_BOX_SIDE), 2 * width), min(max(h, MIN_BOX_SIDE), 2 * height)
    return Box.around(min(max(x, 0.0), width), min(max(y, 0.0), height), w, h)
