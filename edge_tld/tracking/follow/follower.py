"""The default follower: the masked filter for position, the template for size and turn, and the failure test."""

from __future__ import annotations

import math

import numpy as np

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.features.colour import ColourModel
from edge_tld.tracking.features.picture import IN_VIEW, Picture
from edge_tld.tracking.follow.alignment import Alignment, TemplateAligner
from edge_tld.tracking.follow.failure import FailureTest
from edge_tld.tracking.follow.framing import Framing
from edge_tld.tracking.follow.look_alike import LookAlike
from edge_tld.tracking.follow.masked_filter import MaskedFilter, Peak
from edge_tld.tracking.inputs import MIN_BOX_SIDE
from edge_tld.tracking.parameters import EARLY, Parameters
from edge_tld.tracking.parts import Followed, Learning, Look, Prediction, Verdict

FIRST_PEAK = 0.6  # what a new frame's peak is expected to be, against that of the frame learnt from
SLIGHT_LEAN, UPRIGHT = 0.3, 0.02  # radians
RECALLED_SECONDS = 0.3  # of watching, which a stored view is worth
LARGEST_TURN = 0.3  # radians in one alignment


class _Model:
    """All that the follower learns."""

    def __init__(self, parameters: Parameters, colours: ColourModel, aspect: float, failure_sigmas: float) -> None:
        self.filter, self.aligner = (
            MaskedFilter(parameters.filter, colours, aspect),
            TemplateAligner(parameters.alignment),
        )
        self.failure = FailureTest(
            failure_sigmas, parameters.follower.least_spread, parameters.follower.history_seconds
        )
        self.memory = self.filter.memory() | self.aligner.memory() | self.failure.memory() | colours.memory()

    def judge(self, peak: Peak) -> tuple[bool, float]:
        """Whether a peak fails the test, and its strength."""
        usual = self.failure.mean
        return self.failure.fails(peak.height), peak.height / usual if usual else 1.0

    def copy_from(self, other: _Model) -> None:
        for name, array in self.memory.items():
            np.copyto(array, other.memory[name])


class FilterFollower:
    """It goes on following while in doubt, but then learns nothing."""

    def __init__(self, parameters: Parameters, colours: ColourModel, aspect: float, failure_sigmas: float) -> None:
        self._parameters, self._turning = parameters.follower, parameters.alignment
        self._live = _Model(parameters, colours, aspect, failure_sigmas)
        self._before_probation = _Model(parameters, ColourModel(), aspect, failure_sigmas)
        self._filter, self._aligner, self._failure = self._live.filter, self._live.aligner, self._live.failure
        self._framing, self._look_alike = Framing(parameters.refiner), LookAlike(parameters.look_alike)
        self._sure_odds = parameters.decision.sure
        self._pose: Pose | None = None
        self._on_probation = self._calm = self._sure = False
        self._side = self._turn = self._mismatch = 0.0
        self._age = self._unaligned = self._unchecked = self._unlearnt = self._change = 0.0  # seconds

    def start(self, picture: Picture, pose: Pose) -> None:
        self.forget_position()
        self._framing.restart(found=False)
        self._filter.start(picture, pose)
        self._aligner.start(picture, pose)
        self._failure.record(FIRST_PEAK * self._filter.locate(picture, pose).best.height, 1 / 30)
        self._pose, self._side = pose, pose.side

    def follow(self, picture: Picture, prediction: Prediction) -> Followed | None:
        if prediction.upset:
            self._jump(prediction.pose)
        if (pose := self._pose) is None:
            return None
        parameters, lead = self._parameters, self._parameters.lead * prediction.drift
        if prediction.camera is not None:
            pose, self._side = prediction.camera.carry(pose), self._side * abs(prediction.camera.factor)
        self._age, self._unaligned = self._age + prediction.seconds, self._unaligned + prediction.seconds
        response = self._filter.locate(picture, _within(picture, pose.at(pose.x + lead.real, pose.y + lead.imag)))
        peak, crossing, ambiguous = self._look_alike.choose(response, prediction.seconds)
        self._pose = pose = _within(picture, peak.pose)
        failed, strength = self._live.judge(peak)
        self._unchecked += prediction.seconds
        usual = self._sure and not crossing and strength > parameters.steady
        steady = usual and self._unchecked < EARLY * parameters.check_seconds
        rigid = usual and self._calm and self._unaligned < EARLY * parameters.skip_seconds
        alignment = None if rigid or crossing else self._aligner.align(picture, pose)
        reported = self._framing.apply(alignment.pose if alignment else pose)
        palette = 1.0 if steady else self._filter.palette(response, pose)
        judged, other = (failed, strength, steady, crossing, ambiguous), self._look_alike.place(pose)
        return make(Followed, (_within(picture, reported), *judged, peak, palette, response, alignment, other))

    def locate(self, picture: Picture, pose: Pose) -> Followed:
        """The best match near a box, by what was learnt from the trusted target. The follower stays where it is."""
        model = self._before_probation if self._on_probation else self._live
        response = model.filter.locate(picture, pose)
        peak = response.best
        palette = model.filter.palette(response, peak.pose)
        return Followed(_within(picture, peak.pose), *model.judge(peak), peak=peak, palette=palette, response=response)

    def recall(self, view: np.ndarray) -> None:
        """Learn a stored view again, since the target may come back as it looked long ago."""
        if view.any():
            self._filter.learn(self._filter.locate(Picture.of_view(view), IN_VIEW), IN_VIEW, RECALLED_SECONDS)

    def update(self, picture: Picture, verdict: Verdict, seconds: float) -> None:
        if not verdict.on_probation:
            self._end_probation(passed=not verdict.undo)
        elif not self._on_probation:
            self._on_probation = True
            self._before_probation.copy_from(self._live)
        if verdict.jump or verdict.abandon:
            self._jump(verdict.jump)
        elif verdict.sample is not None and self._pose is not None:
            if verdict.pose is None:
                self._wait(self._pose, verdict.sample)
            else:
                self._advance(picture, self._pose, verdict.sample, verdict.learning, seconds)

    def forget_position(self) -> None:
        self._end_probation(passed=False)
        self._jump(None)

    def memory(self) -> dict[str, np.ndarray]:
        return self._live.memory

    def _end_probation(self, passed: bool) -> None:
        if self._on_probation and not passed:
            self._live.copy_from(self._before_probation)
        self._on_probation = False

    def _jump(self, pose: Pose | None) -> None:
        self._pose, self._sure, self._turn = pose, False, 0.0
        self._side = pose.side if pose else 0.0
        self._framing.restart(found=True)
        self._look_alike.forget()

    def _wait(self, pose: Pose, look: Look) -> None:
        self._sure, self._unaligned, alignment = False, 0.0, look.followed.alignment
        if alignment and 1 / self._parameters.leash < alignment.pose.side / self._side < self._parameters.leash:
            self._pose = pose = pose.scaled(alignment.pose.side / pose.side)
        if look.refinement is not None and look.refinement.same > 0:  # it may be the target, in another shape
            gain, (_, _, wider, taller) = self._parameters.reshape, look.refinement.offsets
            self._pose = pose.adjusted(0, 0, gain * wider, gain * taller)

    def _advance(self, picture: Picture, pose: Pose, look: Look, learning: Learning, seconds: float) -> None:
        parameters, followed = self._parameters, look.followed
        assert followed.response is not None
        assert followed.peak is not None
        young = self._age < parameters.young_seconds
        self._sure = look.odds > self._sure_odds and not young
        if look.cues is not None:
            self._unchecked = 0.0
        if alignment := followed.alignment:
            if learning:
                self._aligner.learn(alignment, self._unaligned)
            change = max(abs(alignment.pose.w / pose.w - 1), abs(alignment.pose.h / pose.h - 1))
            pose, turning = self._turned(alignment, self._unaligned)
            self._calm = change < parameters.calm and not turning
            self._mismatch, self._unaligned = alignment.mismatch, 0.0
        self._framing.age(seconds, self._mismatch)
        # The refiner takes the frame's edge for that of a target which runs over it.
        if look.refinement is not None and picture.holds(followed.pose.scaled(0.9)):
            pose = self._framing.correct(pose, look.refinement)
        self._pose, self._side = pose, pose.side

        # A low peak that the verifier vouches for still enters the history, or the test could never pass again.
        self._failure.record(followed.peak.height, seconds)
        self._unlearnt += seconds
        self._change += seconds if followed.strength > parameters.steady else 2 * seconds
        if learning and (young or self._change >= EARLY * parameters.learn_seconds):
            since = min(self._unlearnt, max(seconds, 2 * parameters.learn_seconds))
            self._filter.learn(followed.response, followed.peak.pose, since)
            self._unlearnt = self._change = 0.0

    def _turned(self, alignment: Alignment, seconds: float) -> tuple[Pose, bool]:
        """Turn with a target that keeps turning, and let go of a slight lean."""
        pose, parameters = alignment.pose, self._turning
        turn = min(max(alignment.turn, -LARGEST_TURN), LARGEST_TURN)
        self._turn += -math.expm1(-seconds / parameters.turn_seconds) * (turn - self._turn)
        if (
            abs(self._turn) > parameters.least_turn
            and self._turn * alignment.turn > 0
            and alignment.mismatch < parameters.most_mismatch
        ):
            return pose.turned(turn), True
        if 0 < abs(pose.angle) < SLIGHT_LEAN:
            lean = pose.angle * math.exp(-seconds / parameters.upright_seconds)
            return pose._replace(angle=lean if abs(lean) > UPRIGHT else 0.0), False
        return pose, False


def _within(picture: Picture, pose: Pose) -> Pose:
    """The centre stays in the picture, and the size between a speck and twice the picture."""
    (x, y, w, h, angle), width, height = pose, picture.width, picture.height
    if 0 <= x <= width and 0 <= y <= height and MIN_BOX_SIDE <= w <= 2 * width and MIN_BOX_SIDE <= h <= 2 * height:
        return pose
    w, h = min(max(w, MIN_BOX_SIDE), 2.0 * width), min(max(h, MIN_BOX_SIDE), 2.0 * height)
    return Pose(min(max(x, 0.0), 1.0 * width), min(max(y, 0.0), 1.0 * height), w, h, angle)
