"""The LBP paper's descriptor (section 3.2): a histogram of uniform patterns for each quarter of the box."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.lbp import PATTERNS, REGIONS, count_patterns, label_patterns
from edge_tld.tracking.features.patch import round_to_bytes, sample_grey
from edge_tld.tracking.features.picture import Picture

SIDE = 30  # labels; every box gives the same number, which normalises the histograms, and a count fits in a byte


class Ulbp:
    size = REGIONS * PATTERNS

    def __init__(self) -> None:
        self._patch = np.zeros((SIDE + 2, SIDE + 2), np.float32)
        self._labels = np.zeros((SIDE, SIDE), np.uint8)
        self._histograms = np.zeros((REGIONS, PATTERNS), np.float32)

    def image(self, picture: Picture, box: Box) -> np.ndarray:
        """The box's ULBP image, valid until the next call."""
        sample_grey(picture.memory, picture.layout, *box, self._patch)
        label_patterns(self._patch, 0.0, self._labels)
        return self._labels

    def describe(self, picture: Picture, box: Box, vector: np.ndarray) -> None:
        count_patterns(self.image(picture, box), self._histograms)
        round_to_bytes(self._histograms, vector)
