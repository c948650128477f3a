"""The P-expert's examples for the ferns: the target as the scan might meet it, a little off, turned and noisy."""

from __future__ import annotations

import math

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.detect.scanner import Scanner
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.kernel import Bytes3, Floats2, Floats3, f32, kernel
from edge_tld.tracking.papers.deep_ferns import codes_of

COUNT = 100  # Kalal's ten nearest windows, in ten warps
SHIFT, GROWTH = 0.1, 0.1  # as far as those windows lie from the box, as shares of its size
NOISE = 5.0  # grey levels
CONTEXT, DETAIL = 1.6, 2  # the source patch's size in boxes, and its pixels to a step


class Warps:
    def __init__(self, scanner: Scanner, random: np.random.Generator) -> None:
        self._random, self._ferns = random, scanner.ferns
        rows, columns = scanner.rows, scanner.columns
        self._source_shape = round(CONTEXT * DETAIL * rows), round(CONTEXT * DETAIL * columns)
        self._noise = np.zeros((rows, columns, COUNT), np.float32)
        # With their pixels interleaved, the warps are one row of windows, which the scan's own kernel encodes.
        self._windows = np.zeros((rows, columns, COUNT), np.uint8)

    def codes(self, picture: Picture, pose: Pose, degrees: float) -> np.ndarray:
        """A row of fern codes for each warp."""
        source = picture.grey(pose.scaled(CONTEXT), *self._source_shape)
        limits = np.array([SHIFT, SHIFT, GROWTH, math.radians(degrees)], np.float32)
        poses = (2 * self._random.random((COUNT, 4), np.float32) - 1) * limits
        self._random.standard_normal(dtype=np.float32, out=self._noise)
        warp_windows(source, CONTEXT, pose.w / pose.h, poses, self._noise, NOISE, self._windows)
        pairs = self._ferns.pairs * np.array([1, 1, COUNT, 1, COUNT], np.int32)
        return codes_of(self._windows.reshape(1, len(self._windows), -1), pairs, COUNT).T[:COUNT].copy()


@kernel
def warp_windows(
    source: Floats2, context: float, aspect: float, poses: Floats2, noise: Floats3, sigma: float, windows: Bytes3
) -> None:
    """Resample the box in the middle of `source` for each pose: shift across, shift down, growth and turn."""
    rows, columns, count = windows.shape
    height, width = source.shape
    for warp in range(count):
        cosine = (f32(1) + poses[warp, 2]) * np.cos(poses[warp, 3])
        sine = (f32(1) + poses[warp, 2]) * np.sin(poses[warp, 3])
        for row in range(rows):
            down = (f32(row) + f32(0.5)) / f32(rows) - f32(0.5)
            for column in range(columns):
                across = (f32(column) + f32(0.5)) / f32(columns) - f32(0.5)
                x = (poses[warp, 0] + cosine * across - sine * down / aspect) / context + f32(0.5)
                y = (poses[warp, 1] + sine * across * aspect + cosine * down) / context + f32(0.5)
                x = min(max(x * f32(width) - f32(0.5), f32(0)), f32(width - 1))
                y = min(max(y * f32(height) - f32(0.5), f32(0)), f32(height - 1))
                left, top = min(int(x), width - 2), min(int(y), height - 2)
                upper = source[top, left] + (x - f32(left)) * (source[top, left + 1] - source[top, left])
                lower = source[top + 1, left] + (x - f32(left)) * (source[top + 1, left + 1] - source[top + 1, left])
                level = upper + (y - f32(top)) * (lower - upper) + sigma * noise[row, column, warp]
                windows[row, column, warp] = np.int32(min(max(level + f32(0.5), f32(0)), f32(255)))
