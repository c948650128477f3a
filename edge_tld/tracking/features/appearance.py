"""One short vector of bytes that says what a box looks like: gradients, brightness, colour and texture."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.gather import BRIGHTNESS, Source
from edge_tld.tracking.features.hog import CELL, describe_gradients, sample_cells
from edge_tld.tracking.features.lbp import PATTERNS, REGIONS, count_patterns, label_patterns
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.planes import centre, halve
from edge_tld.tracking.features.poses import scaled
from edge_tld.tracking.features.sampling import sample_colour
from edge_tld.tracking.kernel import Bytes, Bytes3, Floats2, Floats3, f32, helper, kernel, scratch
from edge_tld.tracking.lanes import LANES, Lanes, load, maximum, minimum, root, store

CELLS = 8
CHANNELS = 8
CONTEXT = 1.1  # of the box
LBP_MARGIN = 2.0  # grey levels, so that noise on a flat surface is not texture
# Bytes per unit of gradients, brightness, colour and texture, and so their weights in a distance.
SCALES = np.array([91.0, 38.0, 3.0, 9.8], np.float32)
FALLOFF = 0.77  # of a cell's weight, toward the corners


class Appearance:
    size = -(-((CHANNELS + 3) * CELLS**2 + REGIONS * PATTERNS) // 64) * 64  # whole cache lines

    def describe(self, picture: Picture, pose: Pose) -> np.ndarray:
        vector = np.zeros(self.size, np.uint8)
        describe_appearance(picture, pose, vector)
        return vector


def _emphasis(middle: float) -> np.ndarray:
    """The corners of a box are mostly background, so they count for less."""
    reach = ((np.arange(CELLS) - middle) / (CELLS / 2)) ** 2
    return np.exp(-FALLOFF * np.add.outer(reach, reach)).astype(np.float32).ravel()


EMPHASIS = np.stack([_emphasis(CELLS / 2 - 1), _emphasis(CELLS / 2 - 0.5)])  # for gradients, and for colours


@helper
def _bytes(values: Lanes) -> Lanes:
    return minimum(maximum(values + f32(128.5), f32(0)), f32(255))


@kernel
def pack_appearance(gradients: Floats3, colours: Bytes3, patterns: Floats2, vector: Bytes) -> None:
    count, thumbnail = CELLS**2, scratch((3, CELLS**2), np.float32)
    for at in range(0, gradients.size, LANES):
        store(vector, at, _bytes(load(gradients, at) * load(EMPHASIS, at % count) * SCALES[0]))
    halve(colours, CELLS, thumbnail)
    mean, variance = centre(thumbnail[0])
    exposure = f32(150) / (mean + f32(30))  # chroma grows with the light that falls on a surface
    contrast = SCALES[1] / (np.sqrt(variance) + f32(3))
    for at in range(0, thumbnail.size, LANES):
        zero, scale = (f32(0), contrast) if at < count else (f32(128), SCALES[2] * exposure)
        values = (load(thumbnail, at) - zero) * scale * load(EMPHASIS, count + at % count)
        store(vector, gradients.size + at, _bytes(values))
    for wanted in range(0, patterns.size, LANES):
        at = min(wanted, patterns.size - LANES)
        store(vector, gradients.size + thumbnail.size + at, _bytes(root(load(patterns, at)) * SCALES[3]))


@kernel
def describe_appearance(source: Source, pose: Pose, vector: Bytes) -> None:
    area, side = scaled(pose, CONTEXT, CONTEXT), CELL * CELLS
    patch, labels = scratch((side + 2, side + 2), np.float32), scratch((side, side), np.uint8)
    gradients, patterns = scratch((CHANNELS, CELLS, CELLS), np.float32), scratch((REGIONS, PATTERNS), np.float32)
    colours = scratch((3, 2 * CELLS, 2 * CELLS), np.uint8)
    sample_cells(source, area, patch)
    sample_colour(source, area, BRIGHTNESS, colours)
    describe_gradients(patch, gradients)
    label_patterns(patch, LBP_MARGIN, labels)
    count_patterns(labels, patterns)
    pack_appearance(gradients, colours, patterns, vector)
