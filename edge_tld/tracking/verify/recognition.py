"""The LBP paper's recognition module (section 3.1): the target's texture chooses the third stage."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.ulbp import Ulbp
from edge_tld.tracking.verify.third_stage import NearestNeighbour, Rules

TEXTURE = 330.0  # variance of the labels; noise and flat areas give those at the two ends, and so more


class UlbpClassifier(Ulbp):
    """Sections 3.3 and 3.4. Histograms of anything are much alike, so relative similarities lie nearer one half."""

    rules = Rules(relative=0.56, correlation=0.68, valid=0.56, known=0.0, sure=0.68, miss=0.8)


class Recognition:
    def __init__(self) -> None:
        self._stages = NearestNeighbour(), UlbpClassifier()
        self._textured = np.zeros(1, bool)

    @property
    def chosen(self) -> NearestNeighbour | UlbpClassifier:
        return self._stages[1] if self._textured.item() else self._stages[0]

    @property
    def size(self) -> int:
        return self.chosen.size

    @property
    def rules(self) -> Rules:
        return self.chosen.rules

    def choose(self, picture: Picture, box: Box) -> None:
        self._textured[0] = self._stages[1].image(picture, box).var() < TEXTURE

    def describe(self, picture: Picture, box: Box, vector: np.ndarray) -> None:
        self.chosen.describe(picture, box, vector)

    def memory(self) -> dict[str, np.ndarray]:
        return {"textured": self._textured}
