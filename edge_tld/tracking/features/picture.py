"""Any frame as flat memory and a table of strides, so that one kernel reads every format in place."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from edge_tld.tracking.box import Box
from edge_tld.tracking.frame import Frame, PixelFormat

# Rows of a layout. The brightness plane of a BGR or RGB picture is its green.
BRIGHTNESS, BLUE, RED, FRAME = range(4)
# What the BLUE and RED planes hold. Green alone is a third of the reading, so they are mixed in only if need be.
NO_COLOUR, DIFFERENCES, PRIMARIES, MIXED_PRIMARIES = range(4)


class Picture(NamedTuple):
    """`layout` has (first byte, row stride, column stride) for each plane, then (width, height, kind of colour)."""

    memory: np.ndarray
    layout: np.ndarray
    width: int
    height: int

    @property
    def bounds(self) -> Box:
        return Box(0.0, 0.0, self.width, self.height)

    @classmethod
    def of(cls, frame: Frame, mixed: bool = False) -> Picture:
        array = frame.array
        # In I420 two chroma rows share an array row, which no stride can describe. Column offsets have 32 bits.
        if not array.flags.c_contiguous and (frame.format == "i420" or abs(array.strides[1]) * array.shape[1] >> 31):
            array = np.ascontiguousarray(array)
        if array.flags.c_contiguous:
            memory, origin = array.reshape(-1), 0
        else:
            memory, origin = _span(array)
        return cls(memory, _layout(frame.format, frame.size, array.strides, origin, mixed), *frame.size)


def _span(array: np.ndarray) -> tuple[np.ndarray, int]:
    """Every byte from the array's lowest address to its highest, and where its first element lies among them."""
    reaches = [stride * (length - 1) for stride, length in zip(array.strides, array.shape, strict=True)]
    forwards = array[tuple(slice(None, None, -1 if reach < 0 else 1) for reach in reaches)]
    memory = as_strided(forwards, (sum(map(abs, reaches)) + 1,), (1,), writeable=False)
    return memory, -sum(reach for reach in reaches if reach < 0)


@functools.lru_cache(maxsize=16)
def _layout(
    format: PixelFormat, size: tuple[int, int], strides: tuple[int, ...], origin: int, mixed: bool
) -> np.ndarray:
    row, column = strides[:2]
    chroma = origin + size[1] * row
    if format == "grey":
        planes, colour = [(origin, row, column)] * 3, NO_COLOUR
    elif format == "i420":
        planes = [(origin, row, 1), (chroma, row // 2, 1), (chroma + size[1] * row // 4, row // 2, 1)]
        colour = DIFFERENCES
    elif format == "nv12":
        planes = [(origin, row, column), (chroma, row, 2 * column), (chroma + column, row, 2 * column)]
        colour = DIFFERENCES
    else:
        channels = (1, 0, 2) if format == "bgr" else (1, 2, 0)
        planes = [(origin + channel * strides[2], row, column) for channel in channels]
        colour = MIXED_PRIMARIES if mixed else PRIMARIES
    return np.array([*planes, (*size, colour)], np.int64)
