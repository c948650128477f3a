"""The box refiner: given a template of the target, where is it in this view, is it there at all, and is it covered?"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.algebra import NO_FLOOR, clear, convolve
from edge_tld.tracking.box import make
from edge_tld.tracking.kernel import Bytes2, Floats, Floats3, Floats4, f32, flat, kernel, scratch
from edge_tld.tracking.lanes import LANES, load, store, total
from edge_tld.tracking.networks.crop import CROP, forward_view
from edge_tld.tracking.networks.layers import Chain, Layer, chain_of, forward, weights_of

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
        self._stem = chain_of("refiner", CROP, Layer("stem.0", stride=2), Layer("stem.1", margin=0))
        self._values = _value_layer()
        self._keys = chain_of("refiner", CELLS, Layer("keys", margin=0, rectified=False))
        body = Layer("body.0", stride=2), Layer("body.1"), Layer("head.0", stride=2, margin=0)
        head = Layer("head.1", margin=0), Layer("head.2", margin=0, rectified=False)
        self._body = chain_of("refiner", CELLS + 2, *body, *head)

    def describe(self, view: np.ndarray) -> Features:
        cells, keys = np.empty((CELLS, CELLS, FEATURES), np.float32), np.empty((CELLS, CELLS, KEY_SIZE), np.float32)
        describe_view(self._stem, self._keys, view, cells, keys)
        return make(Features, (cells, keys))

    def template(self, view: np.ndarray) -> Template:
        (cells, keys), (weights, bias) = self.describe(view), self._values
        values = np.hstack([KEY_PLACES, np.einsum("kf,fv->kv", cells.reshape(-1, FEATURES)[KEY_CELLS], weights) + bias])
        return Template(keys.reshape(-1, KEY_SIZE)[KEY_CELLS].T.copy()[None, None], values[None, None])

    def compare(self, features: Features, template: Template) -> Refinement:
        compare_features(self._body, features, template, outputs := np.empty(2 * LANES, np.float32))
        answer = outputs.tolist()
        offsets, spreads = [0.2 * one for one in answer[:4]], [math.exp(min(one, 9) - 3) for one in answer[4:8]]
        return make(Refinement, (tuple(offsets), tuple(spreads), answer[8], 0.5 + 0.5 * math.tanh(answer[9] / 2)))


@functools.cache
def _value_layer() -> tuple[np.ndarray, np.ndarray]:
    weights = weights_of("refiner")
    return weights["values.weights"][0, 0], weights["values.bias"]


@kernel
def describe_view(stem: Chain, key_layer: Chain, view: Bytes2, cells: Floats3, keys: Floats3) -> None:
    """Each key has a length of one."""
    forward_view(stem, view, flat(cells))
    forward(key_layer, cells, flat(keys))
    for start in range(0, keys.size, KEY_SIZE):
        key = load(keys, start, KEY_SIZE)
        store(keys, start, key * (f32(1) / np.sqrt(total(key * key) + f32(1e-12))))


@kernel
def attend(features: Features, template: Template, maps: Floats3) -> None:
    """Each cell's features, then what it reads from the template's cells that are like it. The margin is zero."""
    zeros = scratch(template.keys.shape[3], np.float32)
    weights, read = scratch((1, CELLS, len(zeros)), np.float32), scratch((1, CELLS, READ), np.float32)
    clear(zeros)
    clear(flat(maps))
    for row in range(CELLS):
        convolve(features.keys[row : row + 1], template.keys, zeros, 1, LEAST_COSINE, 0, 0, weights)
        for item in range(0, weights.size, LANES):
            power = load(weights, item)
            for _ in range(4):
                power = power * power
            store(weights, item, power)
        convolve(weights, template.values, zeros, 1, NO_FLOOR, 0, 0, read)
        for column in range(CELLS):
            start = ((row + 1) * (CELLS + 2) + column + 1) * (FEATURES + READ)
            store(maps, start, load(features.cells, (row * CELLS + column) * FEATURES, FEATURES))
            store(maps, start + FEATURES, load(read, column * READ) * (f32(1) / (read[0, column, 0] + f32(UNMATCHED))))


@kernel
def compare_features(body: Chain, features: Features, template: Template, outputs: Floats) -> None:
    maps = scratch((CELLS + 2, CELLS + 2, FEATURES + READ), np.float32)
    attend(features, template, maps)
    forward(body, maps, outputs)
