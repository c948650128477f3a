"""How the camera moved between two frames, from thumbnails of them."""

from __future__ import annotations

import enum
import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Similarity
from edge_tld.tracking.features.colour import BINS, colour_bins
from edge_tld.tracking.features.picture import UNCHANGED, Picture
from edge_tld.tracking.follow.cast import Cast, measure_cast
from edge_tld.tracking.follow.registration import FAINTEST, band_pass, register, shrink, warp

ROWS, COLUMNS = 48, 64
HOPELESS = 0.45  # a coarse correlation that is not worth refining
ZOOMS = [
    step**way for step in (1.45, 2.0, 2.7, 3.7) for way in (-1, 1)
]  # steps of digital zoom, in or out, that are tried when nothing else matches
SHIFTS = np.array([(1, 0, x / 7, y / 7) for x, y in itertools.product(range(-3, 4), range(-2, 3))], np.float32)


class Thumbnail:
    def __init__(self, picture: Picture) -> None:
        raw = picture if picture.is_deep else Picture(picture.memory, picture.layout, UNCHANGED, *picture[3:])
        self.grey, self.colours = raw.grey(raw.whole, ROWS, COLUMNS), raw.colours(raw.whole, ROWS // 4, COLUMNS // 4)
        self.size = picture.width, picture.height

    @functools.cached_property
    def levels(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Its detail, coarse and fine, or None if it has too little."""
        return _levels(self.grey)

    @property
    def cast(self) -> Cast:
        return Cast(*measure_cast(self.colours))

    @functools.cached_property
    def palette(self) -> np.ndarray:
        """The roots of a coarse histogram of its colours, so that two give their likeness by a dot product."""
        bins = colour_bins(self.colours).ravel() & 0xCFF  # four levels of brightness
        return np.sqrt(np.bincount(bins, minlength=BINS) / len(bins))


class Registration(NamedTuple):
    motion: Similarity
    score: float  # correlation; NaN if either picture is too plain to tell


class Effort(enum.IntEnum):
    """What is tried if neither the guess nor standing still matches."""

    NOTHING = 0
    SHIFTS = 1
    ZOOMS = 2  # as well


def camera_motion(old: Thumbnail, new: Thumbnail, guess: Similarity, good: float, effort: Effort) -> Registration:
    """From the old picture's pixels to the new one's. It stops at the first match that scores `good`."""
    if old.levels is None or new.levels is None or old.size != new.size:
        return Registration(Similarity(), math.nan)
    width, height = old.size
    middle, aspect = complex(width, height) / 2, height / width
    shift = (guess.factor * middle + guess.shift - middle) / width
    starts = [(1, 0, 0, 0), (guess.factor.real, guess.factor.imag, shift.real, shift.imag)][
        : 1 + (guess != Similarity())
    ]
    best = (*_best(old.levels, new.levels, aspect, np.array(starts, np.float32), 4), 1.0)
    if abs(best[0]) < good and effort >= Effort.SHIFTS:
        shifts = SHIFTS * np.array([1, 1, 1, aspect * 4 / 3], np.float32)
        best = max(best, (*_best(old.levels, new.levels, aspect, shifts, 2), 1.0), key=lambda one: abs(one[0]))
    for zoom in ZOOMS if abs(best[0]) < good and effort >= Effort.ZOOMS else ():
        if closer := _levels(warp((old if zoom > 1 else new).grey, aspect, min(zoom, 1 / zoom), 0, 0, 0)[0]):
            olds, news = (closer, new.levels) if zoom > 1 else (old.levels, closer)
            match = _best(olds, news, aspect, np.array(starts[:1], np.float32), 3)
            best = max(best, (*match, zoom), key=lambda one: abs(one[0]))
    score, (a, b, c, d), zoom = best
    factor = complex(a, b) * zoom
    shift = complex(c, d) * width * min(zoom, 1) + middle - factor * middle
    return Registration(Similarity(factor, shift), abs(score))  # white-hot may have become black-hot


def _levels(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    half = shrink(grey)
    fine, contrast = band_pass(half)
    return (band_pass(shrink(half))[0], fine) if contrast > FAINTEST else None


def _best(
    olds: tuple[np.ndarray, ...], news: tuple[np.ndarray, ...], aspect: float, starts: np.ndarray, rounds: int
) -> tuple[float, list[float]]:
    scores = np.abs(register(olds[0], news[0], aspect, rounds, starts))
    best = int(scores.argmax())
    motion = starts[best : best + 1]
    return register(olds[1], news[1], aspect, 3 if scores[best] > HOPELESS else 0, motion).item(), motion[0].tolist()
