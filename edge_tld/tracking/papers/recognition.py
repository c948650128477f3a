"""The LBP paper's recognition module (section 3.1): the target's texture chooses the third stage."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.lbp import PATTERNS, REGIONS, count_patterns, label_patterns
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.papers.third_stage import NearestNeighbour, Rules, as_bytes

SIDE = 30  # labels; every box gives the same number, which normalises the histograms, and a count fits in a byte
TEXTURE = 330.0  # variance of the labels; noise and flat areas give those at the two ends, and so more


def ulbp_image(picture: Picture, pose: Pose) -> np.ndarray:
    labels = np.empty((SIDE, SIDE), np.uint8)
    label_patterns(picture.grey(pose, SIDE + 2, SIDE + 2), 0.0, labels)
    return labels


class UlbpClassifier:
    """Sections 3.2 to 3.4: a histogram of uniform patterns for each quarter of the box.

    Histograms of anything are much alike, so relative similarities lie nearer one half.
    """

    size = REGIONS * PATTERNS
    rules = Rules(relative=0.56, correlation=0.68, valid=0.56, known=0.0, sure=0.68, miss=0.8)

    def describe(self, picture: Picture, pose: Pose) -> np.ndarray:
        histograms = np.empty((REGIONS, PATTERNS), np.float32)
        count_patterns(ulbp_image(picture, pose), histograms)
        return as_bytes(histograms)


class Recognition:
    def __init__(self) -> None:
        self._stages = NearestNeighbour(), UlbpClassifier()
        self._textured = np.zeros(1, bool)

    @property
    def chosen(self) -> NearestNeighbour | UlbpClassifier:
        return self._stages[1] if self._textured.item() else self._stages[0]

    @property
    def rules(self) -> Rules:
        return self.chosen.rules

    def choose(self, picture: Picture, pose: Pose) -> None:
        self._textured[0] = ulbp_image(picture, pose).var() < TEXTURE

    def describe(self, picture: Picture, pose: Pose) -> np.ndarray:
        return self.chosen.describe(picture, pose)

    def memory(self) -> dict[str, np.ndarray]:
        return {"textured": self._textured}
