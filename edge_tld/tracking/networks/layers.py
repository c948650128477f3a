"""The networks' layers, and the weights that ship with them."""

from __future__ import annotations

import functools
from importlib import resources

import numpy as np

from edge_tld.tracking.algebra import NO_FLOOR, convolve, dense


@functools.cache
def weights_of(network: str) -> dict[str, np.ndarray]:
    with (resources.files(__package__) / f"{network}.npz").open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


class Convolution:
    """It takes a picture that has its margin already, and gives one with `margin` cells of zeros."""

    def __init__(self, network: str, name: str, stride: int = 1, margin: int = 1, floor: float = 0.0) -> None:
        self._weights, self._bias = weights_of(network)[f"{name}.weights"], weights_of(network)[f"{name}.bias"]
        self._stride, self._margin, self._floor = stride, margin, floor

    def __call__(self, source: np.ndarray, spare_channels: int = 0) -> np.ndarray:
        side = (len(source) - len(self._weights)) // self._stride + 1 + 2 * self._margin
        target = np.zeros((side, side, len(self._bias) + spare_channels), np.float32)
        convolve(source, self._weights, self._bias, self._stride, self._floor, self._margin, target)
        return target


class Head:
    """Two dense layers."""

    def __init__(self, network: str, hidden: str, last: str) -> None:
        self._hidden, self._last = _dense_weights(network, hidden), _dense_weights(network, last)

    def __call__(self, source: np.ndarray) -> list[float]:
        hidden, outputs = np.empty_like(self._hidden[1]), np.empty_like(self._last[1])
        dense(source.ravel(), *self._hidden, 0.0, hidden)
        dense(hidden, *self._last, NO_FLOOR, outputs)
        return outputs.tolist()


@functools.cache
def _dense_weights(network: str, name: str) -> tuple[np.ndarray, np.ndarray]:
    bias = weights_of(network)[f"{name}.bias"]
    return np.ascontiguousarray(weights_of(network)[f"{name}.weights"].reshape(-1, len(bias)).T), bias
