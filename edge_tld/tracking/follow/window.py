"""The correlation filter's view of the area around the target: HOG and colour on one grid of cells."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.features.colour import bin_colours, rate_colours
from edge_tld.tracking.features.gather import BRIGHTNESS, Source
from edge_tld.tracking.features.hog import describe_cells
from edge_tld.tracking.features.planes import centre, halve
from edge_tld.tracking.features.poses import moved
from edge_tld.tracking.features.sampling import sample_colour
from edge_tld.tracking.kernel import Bytes3, Floats, Floats2, Floats3, Shorts2, f32, flat, kernel, scratch
from edge_tld.tracking.lanes import LANES, load, store

GRADIENT_CHANNELS, COLOUR_CHANNELS = 8, 4
CHANNELS = GRADIENT_CHANNELS + COLOUR_CHANNELS
BRIGHTNESS_WEIGHT, CHROMA_WEIGHT, LIKELIHOOD_WEIGHT = 0.09, 0.15, 0.43  # beside HOG


class Window(NamedTuple):
    """The area's centre lies on the cell before the grid's middle. The last channel is the colours' likelihood."""

    channels: Floats3  # tapered
    bins: Shorts2  # of its colours, two pixels to a cell

    @classmethod
    def blank(cls, cells: int) -> Window:
        return make(cls, (np.empty((CHANNELS, cells, cells), np.float32), np.empty((2 * cells, 2 * cells), np.int16)))


@kernel
def describe_colours(patch: Bytes3, bins: Shorts2, likelihood: Floats, channels: Floats3) -> None:
    """Brightness, chroma and likelihood, about their means and at an even contrast."""
    ratings, variances = scratch(bins.size, np.float32), scratch(COLOUR_CHANNELS, np.float32)
    rate_colours(bins, likelihood, ratings)
    halve(patch, channels.shape[2], channels[:3])
    halve(ratings, channels.shape[2], channels[3])
    for plane in range(COLOUR_CHANNELS):
        variances[plane] = centre(flat(channels[plane]))[1]
    brightness = f32(BRIGHTNESS_WEIGHT) / (np.sqrt(variances[0]) + f32(10))
    chroma = f32(CHROMA_WEIGHT) / (np.sqrt((variances[1] + variances[2]) * f32(0.5)) + f32(3))
    for plane in range(COLOUR_CHANNELS):
        scale, cells = brightness if plane == 0 else chroma if plane < 3 else f32(LIKELIHOOD_WEIGHT), channels[plane]
        for cell in range(0, cells.size, LANES):
            store(cells, cell, load(cells, cell) * scale)


@kernel
def describe_window(source: Source, area: Pose, likelihood: Floats, taper: Floats2, window: Window) -> None:
    channels, bins = window
    describe_cells(source, area, channels[:GRADIENT_CHANNELS])
    colours = scratch((3, len(bins), len(bins)), np.uint8)
    sample_colour(source, moved(area, 1 / len(bins), 1 / len(bins)), BRIGHTNESS, colours)  # by half a cell
    bin_colours(colours, bins)
    describe_colours(colours, bins, likelihood, channels[GRADIENT_CHANNELS:])
    for start in range(0, channels.size, taper.size):
        for cell in range(0, taper.size, LANES):
            store(channels, start + cell, load(channels, start + cell) * load(taper, cell))
