"""Several numbers as one value, which LLVM keeps in vector registers: eight floats are one of AVX's or two of NEON's.

numba vectorises a plain loop along one axis only, and not at all if it must rearrange or look up its values.

Here each operation is said in NumPy, which is what runs with the compiler off. compiler/vectors.py has the
instructions. Lanes also have `astype`, and the operators + - * / & | << >> < > >=.
A number beside them takes their type.
"""

from __future__ import annotations

from typing import Any

import numpy as np

Lanes = Any
LANES = 8
NOWHERE = 255  # a place from which `shuffle` reads zero on every processor


def load(array: np.ndarray, start: int, count: int = LANES) -> Lanes:
    """From a contiguous array, counted as if it were flat. The count is a constant."""
    return array.reshape(-1)[int(start) : int(start) + count].reshape(count).copy()


def load_rows(array: np.ndarray, start: int, stride: int) -> Lanes:
    """A block of eight by eight. As with `load`, its rows follow each other."""
    return np.concatenate([load(array, start + row * stride) for row in range(LANES)])


def repeat_rows(lanes: Lanes) -> Lanes:
    """A block that has these lanes in each of its rows."""
    return np.tile(lanes, LANES)


def store(array: np.ndarray, start: int, lanes: Lanes) -> None:
    """In the array's type."""
    np.copyto(array.reshape(-1)[int(start) : int(start) + lanes.size], lanes, "unsafe")


def store_within(array: np.ndarray, start: int, lanes: Lanes) -> None:
    """Only the lanes that come before the array's end."""
    store(array, start, lanes[: array.size - int(start)])


def lookup(array: np.ndarray, places: Lanes) -> Lanes:
    """One lane at a time, since NEON has no gather."""
    return array.reshape(-1)[places]


def lookup_words(memory: np.ndarray, places: Lanes) -> Lanes:
    """The four bytes from each place on, as an integer whose lowest is the first."""
    return memory[np.add.outer(places, range(4))].view("<i4").ravel()


def shuffle(table: Lanes, places: Lanes) -> Lanes:
    """Look bytes up in sixteen, all at once. A place is under sixteen, or is NOWHERE."""
    return np.append(table, np.uint8(0))[np.where(places == NOWHERE, 16, places)]


def splat(value: Any, count: int = LANES) -> Lanes:
    return np.full(count, value)


def ramp() -> Lanes:
    return np.arange(LANES, dtype=np.float32)


def where(condition: Lanes, one: Lanes, other: Lanes) -> Lanes:
    return np.where(condition, one, other)


def maximum(one: Lanes, other: Lanes) -> Lanes:
    return np.maximum(one, other)


def minimum(one: Lanes, other: Lanes) -> Lanes:
    return np.minimum(one, other)


def root(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


def pair_sums(one: Lanes, other: Lanes) -> Lanes:
    """Of neighbouring floats: those of the one, then those of the other."""
    return np.append(one, other).reshape(-1, 2).sum(axis=1)


def running_sums(lanes: Lanes, before: Lanes) -> Lanes:
    """Of integers, going on from the last lane of `before`."""
    return lanes.cumsum(dtype=lanes.dtype) + before[-1]


def total(lanes: Lanes) -> Any:
    return lanes.sum()


def greatest(lanes: Lanes) -> Any:
    return lanes.max()


def least(lanes: Lanes) -> Any:
    return lanes.min()
