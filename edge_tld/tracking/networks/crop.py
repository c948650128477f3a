"""What both networks take in: a view, at an even contrast."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.algebra import clear
from edge_tld.tracking.features.planes import centre
from edge_tld.tracking.kernel import Bytes2, Floats, Floats3, f32, flat, index, kernel, scratch
from edge_tld.tracking.networks.layers import Chain, forward

CROP = 34  # cells across, with the margin


def normalise_view(view: np.ndarray) -> np.ndarray:
    """Each cell has four pixels of brightness, then Cb and Cr. A margin of one cell is zero."""
    crop = np.empty((view.shape[1] // 2 + 2, view.shape[1] // 2 + 2, 6), np.float32)
    fill_crop(view, crop)
    return crop


@kernel
def fill_crop(view: Bytes2, crop: Floats3) -> None:
    side = view.shape[1]
    cells, pixels, grey = side // 2, flat(view), scratch((side, side), np.float32)
    for pixel in range(grey.size):
        flat(grey)[pixel] = pixels[pixel]
    clear(flat(crop))
    light, variance = centre(flat(grey))
    contrast = f32(1) / (np.sqrt(variance) + f32(8))
    chroma = f32(10) / (light + f32(20))  # it grows with the light on a surface
    for row in range(cells):
        for column in range(cells):
            cell = crop[row + 1, column + 1]
            for pixel in range(4):
                cell[pixel] = grey[2 * row + pixel // 2, 2 * column + pixel % 2] * contrast
            for plane in range(2):
                cell[4 + plane] = (f32(pixels[index(((4 + plane) * cells + row) * cells + column)]) - f32(128)) * chroma


@kernel
def forward_view(chain: Chain, view: Bytes2, result: Floats) -> None:
    crop = scratch((CROP, CROP, 6), np.float32)
    fill_crop(view, crop)
    forward(chain, crop, result)


@kernel
def box_contrast(view: Bytes2) -> float:
    """The deviation of the brightness in and just around the box, and never under that of ordinary noise."""
    rim, side = view.shape[1] * 3 // 16, view.shape[1] * 10 // 16
    levels = scratch(side * side, np.float32)
    for row in range(side):
        for column in range(side):
            levels[index(row * side + column)] = view[index(rim + row), index(rim + column)]
    return np.sqrt(centre(levels)[1] + f32(4))
