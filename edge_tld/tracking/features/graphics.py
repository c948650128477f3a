"""Graphics fixed to the frame, such as a crosshair: thin marks that hold still while the scene moves behind."""

from __future__ import annotations

import itertools

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.gather import BLUE, BRIGHTNESS, DIFFERENCES, FRAME, GREY, RED
from edge_tld.tracking.features.picture import UNCHANGED, Picture
from edge_tld.tracking.kernel import Floats2, Floats3, f32, helper, kernel
from edge_tld.tracking.lanes import LANES, Lanes, load, maximum, minimum, ramp, splat, store, total, where

SIDE = 64  # pixels of the frame that are watched, around a box that stays in one place
LARGEST_TARGET = 150.0  # pixels; thin marks hardly show on a larger one
REACH = 3  # pixels from a mark to the scene on each side of it
CONTRAST, CHANGED = 25.0, 6.0  # levels by which a mark stands out, and by which it may never change
PROOF, STILLER = 24.0, 3.0  # levels by which the scene beside it must have changed, beyond this many times its own
MOST = 6.0  # of that proof from one look, since anything may hold still once
FEWEST = 16  # pixels; fewer are chance
_NEIGHBOURS = sorted(itertools.product(range(-4, 5), repeat=2), key=lambda step: step[0] ** 2 + step[1] ** 2)


class FixedGraphics:
    """Once there are any, each frame is copied so that they can be painted over with the scene beside them."""

    def __init__(self, check_seconds: float) -> None:
        self._check_seconds = check_seconds
        self._last, self._evidence = np.zeros((SIDE, SIDE), np.float32), np.zeros((2, SIDE, SIDE), np.float32)
        self._watched: Pose | None = None
        self._unchecked, self._count, self._checks = 0.0, 0, 0
        self._marks = np.zeros((4, 0), np.int64)  # column and row, then those of the pixel that stands in

    def hide(self, picture: Picture, target: Pose | None, seconds: float) -> Picture:
        self._unchecked += seconds
        if self._unchecked > self._check_seconds > 0 and not picture.is_deep:
            self._unchecked = 0.0
            self._watch(picture, target)
        return self._painted(picture) if self._count else picture

    def _watch(self, picture: Picture, target: Pose | None) -> None:
        watched = self._watched
        if not self._count and not (watched and target and watched.distance(target) < SIDE / 4):
            fits = target and target.side < LARGEST_TARGET
            self._watched, self._checks = (
                Pose(round(target.x), round(target.y), SIDE, SIDE) if target and fits else None,
                0,
            )
        elif watched is not None:
            pixels = Picture(picture.memory, picture.layout, UNCHANGED, *picture[3:]).grey(watched, SIDE, SIDE)
            count = find_marks(pixels, self._last, self._checks == 0, self._evidence)
            self._last, self._checks = pixels, self._checks + 1
            count *= count >= FEWEST
            if count != self._count:
                self._count, self._marks = count, _stand_ins(self._evidence[1] > 0, watched)

    def _painted(self, picture: Picture) -> Picture:
        memory, layout = picture.memory.copy(), picture.layout.tolist()
        marks = self._marks.clip(0, np.array([[picture.width - 1], [picture.height - 1]] * 2))
        for plane in (BRIGHTNESS,) if layout[FRAME][2] == GREY else (BRIGHTNESS, BLUE, RED):
            origin, row_stride, column_stride = layout[plane]
            places = marks >> (plane != BRIGHTNESS and layout[FRAME][2] == DIFFERENCES)
            hidden, shown = origin + places[::2] * column_stride + places[1::2] * row_stride
            memory[hidden] = memory[shown]
        return Picture(memory, *picture[1:])


def _stand_ins(marked: np.ndarray, watched: Pose) -> np.ndarray:
    """Each marked pixel and each one beside it, and the nearest pixel to it that is neither."""
    padded = np.pad(marked, 5)
    grown = padded | np.roll(padded, 1, 0) | np.roll(padded, -1, 0) | np.roll(padded, 1, 1) | np.roll(padded, -1, 1)
    rows, columns = np.nonzero(grown)
    down, across = np.array(_NEIGHBOURS).T
    nearest = grown[rows[:, None] + down, columns[:, None] + across].argmin(axis=1)
    left, top = int(watched.x) - SIDE // 2 - 5, int(watched.y) - SIDE // 2 - 5
    return np.array([columns + left, rows + top, columns + across[nearest] + left, rows + down[nearest] + top])


@helper
def _change(pixels: np.ndarray, last: np.ndarray, at: int) -> Lanes:
    now, before = load(pixels, at), load(last, at)
    return maximum(now - before, before - now)


@helper
def _either_side(pixels: np.ndarray, last: np.ndarray, at: int, step: int) -> tuple[Lanes, Lanes]:
    """How far pixels stand out from the scene on both sides of them, and how much both sides have changed."""
    level, one, other = load(pixels, at), load(pixels, at - step), load(pixels, at + step)
    thin = maximum(level - maximum(one, other), minimum(one, other) - level)
    return thin, minimum(_change(pixels, last, at - step), _change(pixels, last, at + step))


@kernel
def find_marks(pixels: Floats2, last: Floats2, first: bool, evidence: Floats3) -> int:
    """Add to the first plane of the evidence, set the second to one on the marks that it proves, and count them."""
    counts, most = splat(f32(0)), f32(0 if first else 3 * PROOF)
    for at in range(REACH * SIDE, (SIDE - REACH) * SIDE, LANES):
        across, down = _either_side(pixels, last, at, REACH), _either_side(pixels, last, at, REACH * SIDE)
        own, beside = _change(pixels, last, at), minimum(maximum(across[1], down[1]), f32(MOST))
        proof = load(evidence, at) + where(maximum(across[0], down[0]) > CONTRAST, beside, f32(-1)) - STILLER * own
        column = ramp() + f32(at % SIDE)
        void = (own > CHANGED) | (column < REACH) | (column >= SIDE - REACH)
        proof = where(void, f32(0), minimum(maximum(proof, f32(0)), most))
        proven = where(proof > PROOF, splat(f32(1)), f32(0))
        store(evidence, at, proof)
        store(evidence, SIDE * SIDE + at, proven)
        counts = counts + proven
    return int(total(counts))
