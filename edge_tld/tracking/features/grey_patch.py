"""TLD's descriptor: the box's brightness on 15 by 15 pixels."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.patch import round_to_bytes, sample_grey
from edge_tld.tracking.features.picture import Picture

SIDE = 15


class GreyPatch:
    size = SIDE * SIDE

    def __init__(self) -> None:
        self._patch = np.zeros((SIDE, SIDE), np.float32)

    def describe(self, picture: Picture, box: Box, vector: np.ndarray) -> None:
        sample_grey(picture.memory, picture.layout, *box, self._patch)
        round_to_bytes(self._patch, vector)
