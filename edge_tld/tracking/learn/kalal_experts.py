"""Kalal's P-N learning.

The P-expert says that a valid track is the target, and the N-expert that nothing elsewhere in that frame is.
Each classifier learns only the examples that it gets wrong.
"""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.cascade import Cascade, Detection
from edge_tld.tracking.detect.grid_searches import FullSearch
from edge_tld.tracking.detect.scale_grid import ScaleGrid
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.learn.warps import Warps
from edge_tld.tracking.parts import Verdict
from edge_tld.tracking.verify.third_stage import ThirdStage

FERN_THRESHOLD = 0.5
ELSEWHERE = 0.2  # overlap with the target
MISTAKEN = 0.5  # relative similarity over which a negative is learnt
FIRST_DEGREES, DEGREES = 10.0, 5.0
FIRST_ROUNDS, FIRST_NEGATIVES = 2, 100


class KalalExperts:
    def __init__(self, detector: Cascade, stage: ThirdStage, grid: ScaleGrid, random: np.random.Generator) -> None:
        self._detector, self._stage, self._grid, self._random = detector, stage, grid, random
        self._warps = Warps(detector.scanner, random)

    def start(self, picture: Picture, box: Box) -> None:
        detector, frame = self._detector, picture.bounds
        self._stage.choose(picture, box)
        detector.target_variance[0] = detector.scanner.inspect(picture, box)[1]
        detector.model.add(detector.examine(picture, box)[0], positive=True)
        for _ in range(FIRST_NEGATIVES):
            window = self._grid.random_window(frame, self._random)
            if window.overlap(box) < ELSEWHERE and not detector.flat(picture, window):
                self._teach_negative(detector.examine(picture, window)[0], MISTAKEN)
        search = FullSearch(self._grid)
        for _ in range(FIRST_ROUNDS):
            self._teach_ferns_the_target(picture, box, FIRST_DEGREES)
            self._teach_the_rest(box, detector.detect(picture, search.tiles(picture, Verdict(None, 0.0), box)))

    def teach(self, picture: Picture, verdict: Verdict, detections: list[Detection]) -> None:
        if verdict.box is None or not verdict.trusted:
            return
        self._detector.model.tick()
        vector, match = self._detector.examine(picture, verdict.box)
        if match.relative <= self._stage.rules.sure or not self._stage.rules.accepts(match):
            self._detector.model.add(vector, positive=True)
        self._teach_ferns_the_target(picture, verdict.box, DEGREES)
        self._teach_the_rest(verdict.box, detections)

    def _teach_ferns_the_target(self, picture: Picture, box: Box, degrees: float) -> None:
        for code in self._warps.codes(picture, box, degrees):
            self._detector.scanner.ferns.learn(code, True, FERN_THRESHOLD)

    def _teach_the_rest(self, box: Box, detections: list[Detection]) -> None:
        rules = self._stage.rules
        for detection in detections:
            overlap = detection.box.overlap(box)
            if overlap < ELSEWHERE:
                self._detector.scanner.ferns.learn(detection.code, False, FERN_THRESHOLD)
            mistaken = MISTAKEN if overlap < ELSEWHERE else rules.sure
            if overlap < rules.miss and detection.match.relative > mistaken:
                self._teach_negative(detection.vector, mistaken)

    def _teach_negative(self, vector: np.ndarray, mistaken: float) -> None:
        """It is measured afresh, because the negative before it may have put the mistake right."""
        if self._detector.model.match(vector).relative > mistaken:
            self._detector.model.add(vector, positive=False)
