"""TLD's descriptor: the box's brightness on 15 by 15 pixels."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.patch import sample_grey
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.kernel import Bytes, Floats2, f32, kernel

SIDE = 15


class GreyPatch:
    size = SIDE * SIDE

    def __init__(self) -> None:
        self._patch = np.zeros((SIDE, SIDE), np.float32)

    def describe(self, picture: Picture, box: Box, vector: np.ndarray) -> None:
        sample_grey(picture.memory, picture.layout, *box, self._patch)
        round_to_bytes(self._patch, vector)


@kernel
def round_to_bytes(values: Floats2, vector: Bytes) -> None:
    """The values must lie from 0 to 255."""
    flat = values.reshape(-1)
    for item in range(len(flat)):
        vector[item] = np.int32(flat[item] + f32(0.5))
