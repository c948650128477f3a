"""The networks' layers, and the weights that ship with them."""

from __future__ import annotations

import functools
from importlib import resources
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.algebra import NO_FLOOR, clear, convolve
from edge_tld.tracking.kernel import Floats, Floats2, Floats3, Ints2, Shorts, f32, flat, index, kernel, scratch, shaped
from edge_tld.tracking.lanes import LANES, load, maximum, store

_LARGEST = 2**15 - 1


def weights_of(network: str) -> dict[str, np.ndarray]:
    with (resources.files(__package__) / f"{network}.npz").open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


class Layer(NamedTuple):
    """A convolution. It takes a picture that has its margin already, and gives one with `margin` cells of zeros.

    One whose taps cover all that it takes is a dense layer.
    """

    name: str
    stride: int = 1
    margin: int = 1
    rectified: bool = True


class Chain(NamedTuple):
    """Layers that follow each other. Weights have 16 bits, since at a camera's pace they all come from main memory."""

    plan: Ints2  # for each layer: taps across, side and channels of what it gives, stride, margin, rectified
    weights: Shorts  # a convolution's are in strips of eight outputs
    terms: Floats2  # each output's bias, and the scale of its weights
    room: int  # the size of the largest picture or strip


@functools.cache
def chain_of(network: str, side: int, *layers: Layer) -> Chain:
    """For a picture of this side, margin included. Outputs are padded to eights."""
    arrays, plan, weights, terms, room = weights_of(network), [], [], [], 0
    for name, stride, margin, rectified in layers:
        own, bias = arrays[f"{name}.weights"], arrays[f"{name}.bias"]
        taps, spare = len(own), (0, -len(bias) % LANES)
        own, bias = np.pad(own.reshape(-1, len(bias)), ((0, 0), spare)), np.pad(bias, spare)
        side, scales = (side - taps) // stride + 1 + 2 * margin, np.abs(own).max(axis=0) / _LARGEST + 1e-20
        own = np.rint(own / scales).astype(np.int16)
        weights.append(own if side == 1 else own.reshape(len(own), -1, LANES).swapaxes(0, 1))
        room = max(room, side * side * len(bias), len(own) * LANES)
        plan.append((taps, side, len(bias), stride, margin, rectified))
        terms.append((bias, scales))
    return Chain(np.array(plan, np.int32), np.concatenate(weights, axis=None), np.hstack(terms), room)


@kernel
def dense(source: Floats, weights: Shorts, sums: Floats) -> None:
    """Weights are (inputs, outputs). After a ReLU most inputs are zero, and their weights are never fetched."""
    live, count = scratch(len(source), np.int32), 0
    for item in range(len(source)):
        live[index(count)] = item
        count += source[item] != 0
    clear(sums)
    for item in live[:count]:
        for output in range(0, len(sums), LANES):
            row = load(weights, item * len(sums) + output).astype(np.float32)
            store(sums, output, load(sums, output) + source[index(item)] * row)


@kernel
def forward(chain: Chain, source: Floats3, result: Floats) -> None:
    between = scratch((2, chain.room), np.float32)
    strip, weights, first = scratch(chain.room, np.float32), chain.weights, 0
    for layer in range(len(chain.plan)):
        taps, side, outputs, stride, margin, rectified = chain.plan[layer]
        target = shaped(result if layer == len(chain.plan) - 1 else between[layer & 1], (side, side, outputs))
        floor, inputs = f32(0 if rectified else NO_FLOOR), taps * taps * source.shape[2]
        if side == 1:
            dense(flat(source), weights, flat(target))
        elif margin:
            clear(flat(target))
        for output in range(0, outputs, LANES):
            bias, scales = chain.terms[0, first + output :], load(chain.terms[1], first + output)
            if side == 1:
                store(target, output, maximum(load(target, output) * scales + load(bias, 0), floor))
                continue
            for at in range(0, inputs * LANES, LANES):
                store(strip, at, load(weights, output * inputs + at).astype(np.float32) * scales)
            convolve(
                source, shaped(strip, (taps, taps, source.shape[2], LANES)), bias, stride, floor, margin, output, target
            )
        source, weights, first = target, weights[inputs * outputs :], first + outputs
