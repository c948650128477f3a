"""P-N learning for the default tracker.

The P-expert says that the trusted box is the target, and the N-expert that nothing elsewhere in the same frame is.
Only what the detector gets wrong, or nearly wrong, is learnt.
"""

from __future__ import annotations

import itertools
import math

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.cascade import Cascade, Detection
from edge_tld.tracking.detect.tiling import cover
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.parts import Verdict
from edge_tld.tracking.verify.verifier import Verifier

FERN_POSITIVE, FERN_NEGATIVE = 0.67, 0.1  # ferns learn the target below the first score, and the rest above the second
MODEL_POSITIVE, MODEL_NEGATIVE = 0.69, 0.41  # the same for the object model, in relative similarity
ELSEWHERE = 0.2  # overlap with the target
JITTER, SCALE_JITTER = 0.06, 0.1  # of the box
FIRST_ROUNDS, FIRST_TILE_PIXELS = 12, 4000
VARIANCE_RATE = 0.1


class PNExperts:
    def __init__(self, detector: Cascade, verifier: Verifier, random: np.random.Generator) -> None:
        self._detector, self._verifier, self._random = detector, verifier, random

    def start(self, picture: Picture, box: Box) -> None:
        detector = self._detector
        detector.target_variance[0] = detector.scanner.inspect(picture, box)[1]
        detector.model.add(detector.examine(picture, box)[0], positive=True)
        for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1)):  # even an empty sky must give the model a negative
            detector.model.add(detector.examine(picture, box.moved(dx * box.w, dy * box.h))[0], positive=False)
        tiles = itertools.cycle(cover(detector.scanner, picture.bounds, box, FIRST_TILE_PIXELS))
        for tile in itertools.islice(tiles, FIRST_ROUNDS):
            self._teach_ferns_the_target(picture, box)
            self._teach_the_rest(box, detector.detect(picture, [tile]))

    def teach(self, picture: Picture, verdict: Verdict, detections: list[Detection]) -> None:
        model = self._detector.model
        if verdict.box is None or not verdict.trusted:
            return
        model.tick()
        if (look := self._verifier.accepted) and look.match.relative < MODEL_POSITIVE:
            model.add(look.vector, positive=True)
        if detections:
            self._teach_ferns_the_target(picture, verdict.box)
            self._teach_the_rest(verdict.box, detections)

    def _teach_ferns_the_target(self, picture: Picture, box: Box) -> None:
        """The scan never meets the target exactly, so neither do the lessons."""
        detector = self._detector
        for dx, dy, growth in self._random.uniform(-1, 1, (2, 3)).tolist():
            window = box.moved(JITTER * dx * box.w, JITTER * dy * box.h).scaled(math.exp(SCALE_JITTER * growth))
            code, variance = detector.scanner.inspect(picture, window)
            detector.scanner.ferns.learn(code, True, FERN_POSITIVE)
        detector.target_variance[0] += VARIANCE_RATE * (variance - detector.target_variance.item())

    def _teach_the_rest(self, box: Box, detections: list[Detection]) -> None:
        for detection in detections:
            if detection.box.overlap(box) < ELSEWHERE:
                self._detector.scanner.ferns.learn(detection.code, False, FERN_NEGATIVE)
                if detection.match.relative > MODEL_NEGATIVE:
                    self._detector.model.add(detection.vector, positive=False)
