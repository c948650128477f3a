"""Noticing a sudden change of the whole picture, before the tracker has looked at it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import make
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.cast import Cast, measure_cast, recoloured, tone_change
from edge_tld.tracking.kernel import Bytes3, f32, flat, kernel
from edge_tld.tracking.parameters import EARLY, CameraParameters

ROWS, COLUMNS = 12, 16


class Step(NamedTuple):
    tone: np.ndarray | None = None  # that undoes a change of exposure, colour or polarity
    cut: bool = False  # the picture has changed because it is of something else


_NONE, _CUT = Step(), Step(cut=True)


class ExposureWatch:
    """So coarse a picture changes little from frame to frame even under a moving camera, and needs no registering."""

    def __init__(self, parameters: CameraParameters) -> None:
        self._parameters = parameters
        self._last = np.zeros((3, ROWS, COLUMNS), np.uint8)
        self._cast: Cast | None = None
        self._unwatched = math.inf  # seconds

    def step(self, raw: Picture, seconds: float) -> Step:
        """`raw` has no tone."""
        self._unwatched += seconds
        if self._unwatched < EARLY * self._parameters.exposure_seconds or not self._parameters.relight_seconds:
            return _NONE
        self._unwatched = 0.0
        last, self._last = self._last, raw.colours(raw.whole, ROWS, COLUMNS)
        was, self._cast = self._cast, make(Cast, measure_cast(self._last))
        if was is None:
            return _NONE
        likeness = correlate(last, self._last)
        if (tone := tone_change(was, self._cast, inverted=likeness < 0)) is None:
            return _NONE
        if abs(likeness) < self._parameters.same_picture:
            return _CUT
        return _NONE if recoloured(was, self._cast) else Step(tone)


@kernel
def correlate(old: Bytes3, new: Bytes3) -> float:
    """Of their brightness."""
    olds, news, count = flat(old), flat(new), old.size // 3
    was = now = squares = new_squares = both = f32(0)
    for pixel in range(count):
        a, b = f32(olds[pixel]) - f32(128), f32(news[pixel]) - f32(128)
        was, now, squares, new_squares, both = was + a, now + b, squares + a * a, new_squares + b * b, both + a * b
    spreads = (squares - was * was / f32(count) + f32(count)) * (new_squares - now * now / f32(count) + f32(count))
    return (both - was * now / f32(count)) / np.sqrt(spreads)
