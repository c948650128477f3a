"""P-N learning for the default tracker.

The P-expert says that the trusted box is the target, and the N-expert that nothing elsewhere in the same frame is.
Only what the detector gets wrong, or nearly wrong, is learnt.
"""

from __future__ import annotations

import itertools

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.detect.cascade import Cascade, Detection
from edge_tld.tracking.detect.tiling import cover
from edge_tld.tracking.features.picture import IN_VIEW, Picture
from edge_tld.tracking.learn.verifier import Verifier
from edge_tld.tracking.parameters import LearningParameters
from edge_tld.tracking.parts import Learning, Verdict

ELSEWHERE = 0.2  # overlap with the target
JITTER = np.array(
    [0.06, 0.06, 0.1, 0.0]
)  # of a window's place, size and angle: the scan never meets the target exactly
WIDE_JITTER = np.array([0.06, 0.06, 0.15, 0.26])  # half the steps between the sizes and headings that are searched
FIRST_ROUNDS, FIRST_TILE_PIXELS = 12, 4000
BESIDE = ((-1, 0), (1, 0), (0, -1), (0, 1))


class PNExperts:
    def __init__(
        self, parameters: LearningParameters, detector: Cascade, verifier: Verifier, random: np.random.Generator
    ) -> None:
        self._parameters, self._detector, self._verifier, self._random = parameters, detector, verifier, random
        self._unlearnt = 0.0  # seconds of trusted frames whose check was skipped
        self._recalled = 0

    def start(self, picture: Picture, pose: Pose) -> None:
        detector = self._detector
        detector.target_variance[0] = detector.scanner.inspect(picture, pose)[1]
        self._store(picture, pose, positive=True)
        for across, down in BESIDE:  # even an empty sky must give the model a negative
            self._store(picture, pose.adjusted(across, down), positive=False)
        tiles = itertools.cycle(cover(detector.scanner, picture.whole, pose, FIRST_TILE_PIXELS))
        for tile in itertools.islice(tiles, FIRST_ROUNDS):
            self._teach_ferns_the_target(picture, pose, JITTER, 2)
            self._teach_the_rest(picture, pose, detector.detect(picture, [tile]))

    def recall(self, view: np.ndarray, positive: bool) -> None:
        picture, detector = Picture.of_view(view), self._detector
        detector.model.add(detector.examine(picture, IN_VIEW)[0], view, positive)
        if positive:
            self._teach_ferns_the_target(picture, IN_VIEW, WIDE_JITTER, 6 if self._recalled else 60)
            self._recalled += 1
        for across, down in BESIDE if positive else (*BESIDE, (0, 0)):
            code, _ = detector.scanner.inspect(picture, IN_VIEW.adjusted(0.45 * across, 0.45 * down))
            detector.scanner.ferns.learn(code, False, self._parameters.fern_negative)

    def correct(self, picture: Picture, pose: Pose) -> None:
        self._verifier.identity.replace_first_view()
        self._detector.model.anchor(self._detector.examine(picture, pose)[0], picture.view(pose))
        self._teach_ferns_the_target(picture, pose, JITTER, 6)

    def teach(self, picture: Picture, verdict: Verdict, detections: list[Detection], seconds: float) -> None:
        pose, look, model = verdict.pose, verdict.sample, self._detector.model
        if look and look.followed.look_alike and look.vector is not None and look.match and look.match.relative < 0.5:
            model.drop_negatives(look.vector)  # past a look-alike, the target stands where that was learnt
        if pose is None or look is None or verdict.learning < Learning.EVERYTHING:
            return
        self._unlearnt += seconds
        if look.match is not None and look.vector is not None:
            model.tick(self._unlearnt)
            self._verifier.learn(look, self._unlearnt)
            self._unlearnt = 0.0
            if look.match.relative < self._parameters.positive - self._parameters.unvouched * (look.refinement is None):
                model.add(look.vector, picture.view(pose), positive=True)
        if detections:
            self._teach_ferns_the_target(picture, pose, JITTER, 2)
            self._teach_the_rest(picture, pose, detections)

    def _store(self, picture: Picture, pose: Pose, positive: bool) -> None:
        self._detector.model.add(self._detector.examine(picture, pose)[0], picture.view(pose), positive)

    def _teach_ferns_the_target(self, picture: Picture, pose: Pose, jitter: np.ndarray, count: int) -> None:
        scanner, usual = self._detector.scanner, self._detector.target_variance
        for across, down, growth, turn in (jitter * self._random.uniform(-1, 1, (count, 4))).tolist():
            code, variance = scanner.inspect(picture, pose.adjusted(across, down, growth, growth).turned(turn))
            scanner.ferns.learn(code, True, self._parameters.fern_positive)
        usual[0] += (0.1 if usual.item() else 1) * (variance - usual.item())

    def _teach_the_rest(self, picture: Picture, pose: Pose, detections: list[Detection]) -> None:
        for detection in detections:
            if detection.pose.overlap(pose) < ELSEWHERE:
                self._detector.scanner.ferns.learn(detection.code, False, self._parameters.fern_negative)
                if detection.match.relative > self._parameters.negative:
                    self._detector.model.add(detection.vector, picture.view(detection.pose), positive=False)
