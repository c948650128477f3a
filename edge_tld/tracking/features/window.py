"""The correlation filter's view of the area around the target: HOG and colour on one grid of cells."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.features.colour import ColourModel, rate_colours
from edge_tld.tracking.features.hog import Hog
from edge_tld.tracking.features.patch import sample_colour
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.planes import centre, halve
from edge_tld.tracking.kernel import Bytes3, Floats2, Floats3, f32, kernel

GRADIENT_CHANNELS, COLOUR_CHANNELS = 8, 4
BRIGHTNESS_WEIGHT, CHROMA_WEIGHT, LIKELIHOOD_WEIGHT = 0.09, 0.15, 0.43  # beside HOG


class Window:
    """The target sits on cell (`middle`, `middle`) of `channels`, the last of which is its colours' likelihood."""

    def __init__(self, cells: int, colours: ColourModel) -> None:
        self.cells, self.middle = cells, cells // 2 - 1
        self.channels = np.zeros((GRADIENT_CHANNELS + COLOUR_CHANNELS, cells, cells), np.float32)
        self._gradients, self._tints = self.channels[:GRADIENT_CHANNELS], self.channels[GRADIENT_CHANNELS:]
        self._hog, self._colours = Hog(cells, cells), colours
        self._patch = np.zeros((3, 2 * cells, 2 * cells), np.uint8)
        self._bins = np.zeros(self._patch.shape[1:], np.int32)
        self._ratings = np.zeros(self._patch.shape[1:], np.float32)

    def describe(self, picture: Picture, x: float, y: float, cell_w: float, cell_h: float) -> None:
        w, h, reach = self.cells * cell_w, self.cells * cell_h, self.middle + 0.5
        self._hog.describe(picture, x, y, w, h, self._gradients)
        sample_colour(picture.memory, picture.layout, x - reach * cell_w, y - reach * cell_h, w, h, self._patch)
        rate_colours(self._patch, self._colours.likelihood, self._bins, self._ratings)
        describe_colours(self._patch, self._ratings, self._tints)

    def teach_colours(self, across: float, down: float, w: float, h: float) -> None:
        """The target is `w` by `h` cells, and lies this many cells from the middle."""
        reach = self.middle + 0.5
        self._colours.learn(self._bins, 2 * (reach + across), 2 * (reach + down), 2 * w, 2 * h)


@kernel
def describe_colours(patch: Bytes3, ratings: Floats2, channels: Floats3) -> None:
    """Each cell's brightness, chroma and likelihood, about their means and at an even contrast."""
    flat, columns = channels.reshape(COLOUR_CHANNELS, -1), channels.shape[2]
    halve(patch.reshape(-1), columns, flat[:3].reshape(-1))
    halve(ratings.reshape(-1), columns, flat[3])
    brightness = f32(BRIGHTNESS_WEIGHT) / (np.sqrt(centre(flat[0])) + f32(10))
    chroma = f32(CHROMA_WEIGHT) / (np.sqrt((centre(flat[1]) + centre(flat[2])) * f32(0.5)) + f32(3))
    centre(flat[3])
    for plane, scale in enumerate((brightness, chroma, chroma, f32(LIKELIHOOD_WEIGHT))):
        for cell in range(flat.shape[1]):
            flat[plane, cell] *= scale
