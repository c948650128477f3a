"""One short vector of bytes that says what a box looks like: gradients, brightness, colour and texture."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.hog import CELL, Hog
from edge_tld.tracking.features.lbp import PATTERNS, REGIONS, count_patterns, label_patterns
from edge_tld.tracking.features.patch import sample_colour
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.planes import centre, halve, mean_of
from edge_tld.tracking.kernel import Bytes, Bytes3, Floats, Floats2, Floats3, f32, helper, index, kernel

CELLS = 8
CHANNELS = 8
CONTEXT = 1.1  # of the box
LBP_MARGIN = 2.0  # grey levels, so that noise on a flat surface is not texture
# Bytes per unit of gradients, brightness, colour and texture, and so their weights in a distance.
SCALES = np.array([91.0, 38.0, 3.0, 9.8], np.float32)
FALLOFF = 0.77  # of a cell's weight, toward the corners


class Appearance:
    size = -(-((CHANNELS + 3) * CELLS**2 + REGIONS * PATTERNS) // 64) * 64  # whole cache lines

    def __init__(self) -> None:
        self._hog = Hog(CELLS, CELLS)
        self._gradients = np.zeros((CHANNELS, CELLS, CELLS), np.float32)
        self._colours = np.zeros((3, 2 * CELLS, 2 * CELLS), np.uint8)
        self._labels = np.zeros((CELL * CELLS, CELL * CELLS), np.uint8)
        self._patterns = np.zeros((REGIONS, PATTERNS), np.float32)
        self._emphasis = np.stack([_emphasis(CELLS / 2 - 1), _emphasis(CELLS / 2 - 0.5)])

    def describe(self, picture: Picture, box: Box, vector: np.ndarray) -> None:
        x, y, w, h = box
        x, y, w, h = x + w / 2, y + h / 2, w * CONTEXT, h * CONTEXT
        self._hog.describe(picture, x, y, w, h, self._gradients)
        sample_colour(picture.memory, picture.layout, x - w / 2, y - h / 2, w, h, self._colours)
        label_patterns(self._hog.patch, LBP_MARGIN, self._labels)
        count_patterns(self._labels, self._patterns)
        pack_appearance(self._gradients, self._colours, self._patterns, self._emphasis, SCALES, vector)


def _emphasis(middle: float) -> np.ndarray:
    """The corners of a box are mostly background, so they count for less."""
    reach = ((np.arange(CELLS) - middle) / (CELLS / 2)) ** 2
    return np.exp(-FALLOFF * np.add.outer(reach, reach)).astype(np.float32).ravel()


@helper
def _byte(value: float) -> np.uint8:
    return np.uint8(np.int32(min(max(value + f32(128.5), f32(0)), f32(255))))


@kernel
def pack_appearance(
    gradients: Floats3, colours: Bytes3, patterns: Floats2, emphasis: Floats2, scales: Floats, vector: Bytes
) -> None:
    count = emphasis.shape[1]
    cells = gradients.reshape(-1, count)
    for channel in range(len(cells)):
        for cell in range(count):
            vector[index(channel * count + cell)] = _byte(cells[channel, cell] * emphasis[0, cell] * scales[0])
    thumbnail = np.empty((3, count), np.float32)
    halve(colours.reshape(-1), CELLS, thumbnail.reshape(-1))
    exposure = f32(150) / (mean_of(thumbnail[0]) + f32(30))  # chroma grows with the light that falls on a surface
    spread = np.sqrt(centre(thumbnail[0])) + f32(3)
    for plane in range(3):
        zero, scale = (f32(0), scales[1] / spread) if plane == 0 else (f32(128), scales[2] * exposure)
        for cell in range(count):
            value = (thumbnail[plane, cell] - zero) * scale * emphasis[1, cell]
            vector[index((len(cells) + plane) * count + cell)] = _byte(value)
    counts = patterns.reshape(-1)
    for label in range(len(counts)):
        vector[index((len(cells) + 3) * count + label)] = _byte(np.sqrt(counts[label]) * scales[3])
