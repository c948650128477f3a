"""The box refiner: given a template of the target, where is it in this view, is it there at all, and is it covered?"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.algebra import NO_FLOOR, convolve
from edge_tld.tracking.kernel import Floats2, Floats3, Floats4, f32, kernel, scratch
from edge_tld.tracking.lanes import LANES, load, splat, store, total
from edge_tld.tracking.networks.crop import normalise_view
from edge_tld.tracking.networks.layers import Convolution, Head, weights_of

CELLS, FEATURES, KEY_SIZE, READ = 16, 24, 16, 8  # the box covers the middle 8 by 8 cells
LEAST_COSINE = 0.05  # a smaller one's sixteenth power would be a denormal number, which is slow
UNMATCHED = 0.2  # the weight of matching nothing

_AROUND = (1, 3, 6, 9, 12, 14)
_INSIDE = [(row, column) for row in range(4, 12) for column in range(4, 12)]
_KEYS = _INSIDE + [(row, column) for row in _AROUND for column in _AROUND if (row, column) not in _INSIDE]
# The template's cells that can be matched: all of the box, and a sample of its surroundings.
KEY_CELLS = np.array([row * CELLS + column for row, column in _KEYS])
# What a match reads back, beside four learned values: one, whether it is inside the box, and where in the box.
KEY_PLACES = np.array(
    [
        (1, 1, (column - 7.5) / 4, (row - 7.5) / 4) if (row, column) in _INSIDE else (1, 0, 0, 0)
        for row, column in _KEYS
    ],
    np.float32,
)


class Features(NamedTuple):
    cells: Floats3
    keys: Floats3


class Template(NamedTuple):
    keys: Floats4
    values: Floats4

    @classmethod
    def blank(cls) -> Template:
        return cls(np.zeros((1, 1, KEY_SIZE, len(_KEYS)), np.float32), np.zeros((1, 1, len(_KEYS), READ), np.float32))


class Refinement(NamedTuple):
    offsets: tuple[float, ...]  # for `Pose.adjusted`
    spreads: tuple[float, ...]  # the mean error expected of each
    same: float  # log-odds
    covered: float  # share of the target


class Refiner:
    def __init__(self) -> None:
        self._stem = Convolution("refiner", "stem.0", stride=2), Convolution("refiner", "stem.1", margin=0)
        self._keys = Convolution("refiner", "keys", margin=0, floor=NO_FLOOR)
        self._body = (
            Convolution("refiner", "body.0", stride=2),
            Convolution("refiner", "body.1"),
            Convolution("refiner", "head.0", stride=2, margin=0),
        )
        self._head = Head("refiner", "head.1", "head.2")

    def describe(self, view: np.ndarray) -> Features:
        cells = self._stem[1](self._stem[0](normalise_view(view)))
        keys = self._keys(cells)
        normalise_rows(keys.reshape(-1, KEY_SIZE))
        return Features(cells, keys)

    def template(self, view: np.ndarray) -> Template:
        (cells, keys), weights = self.describe(view), weights_of("refiner")
        learned = np.einsum("kf,fv->kv", cells.reshape(-1, FEATURES)[KEY_CELLS], weights["values.weights"][0, 0])
        values = np.hstack([KEY_PLACES, learned + weights["values.bias"]])
        return Template(keys.reshape(-1, KEY_SIZE)[KEY_CELLS].T.copy()[None, None], values[None, None])

    def compare(self, features: Features, template: Template) -> Refinement:
        maps = np.zeros((CELLS + 2, CELLS + 2, FEATURES + READ), np.float32)
        attend(features, template, maps)
        for layer in self._body:
            maps = layer(maps)
        *box, same, covered = self._head(maps)
        offsets, spreads = tuple(0.2 * one for one in box[:4]), tuple(math.exp(min(one, 9) - 3) for one in box[4:])
        return Refinement(offsets, spreads, same, 0.5 + 0.5 * math.tanh(covered / 2))


@kernel
def normalise_rows(rows: Floats2) -> None:
    for start in range(0, rows.size, KEY_SIZE):
        key = load(rows, start, KEY_SIZE)
        store(rows, start, key * (f32(1) / np.sqrt(total(key * key) + f32(1e-12))))


@kernel
def attend(features: Features, template: Template, maps: Floats3) -> None:
    """Inside its margin, `maps` gets each cell's features, then what it reads from the template's cells like it."""
    zeros = scratch(template.keys.shape[3], np.float32)
    weights, read = scratch((1, CELLS, len(zeros)), np.float32), scratch((1, CELLS, READ), np.float32)
    for item in range(0, len(zeros), LANES):
        store(zeros, item, splat(f32(0)))
    for row in range(CELLS):
        convolve(features.keys[row : row + 1], template.keys, zeros, 1, LEAST_COSINE, 0, weights)
        for item in range(0, weights.size, LANES):
            power = load(weights, item)
            for _ in range(4):
                power = power * power
            store(weights, item, power)
        convolve(weights, template.values, zeros, 1, NO_FLOOR, 0, read)
        for column in range(CELLS):
            start = ((row + 1) * (CELLS + 2) + column + 1) * (FEATURES + READ)
            store(maps, start, load(features.cells, (row * CELLS + column) * FEATURES, FEATURES))
            store(maps, start + FEATURES, load(read, column * READ) * (f32(1) / (read[0, column, 0] + f32(UNMATCHED))))
