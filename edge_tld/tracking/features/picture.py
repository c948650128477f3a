"""Any frame as flat memory and a table of strides, so that one kernel reads every format in place."""

from __future__ import annotations

import functools

import numpy as np
from numpy.lib.stride_tricks import as_strided

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.features.gather import (
    BRIGHTNESS,
    DIFFERENCES,
    FRAME,
    GREY,
    MIXED_PRIMARIES,
    PRIMARIES,
    SIXTEEN_BITS,
    Source,
)
from edge_tld.tracking.features.sampling import sample_colour, sample_grey, sample_view
from edge_tld.tracking.frame import Frame, PixelFormat
from edge_tld.tracking.snapshot import VIEW, VIEW_SHAPE
from edge_tld.tracking.stack import require_stack

UNCHANGED = np.eye(3, 4, dtype=np.float32)  # a tone
IN_VIEW = Pose(VIEW / 2, VIEW / 2, VIEW / 2, VIEW / 2)  # where a view has its box


class Picture(Source):
    __slots__ = ()

    @classmethod
    def of(cls, frame: Frame, mixed: bool = False, tone: np.ndarray = UNCHANGED) -> Picture:
        require_stack()  # no kernel runs before there is a picture
        array = frame.array
        if array.flags.c_contiguous:
            memory, origin = array.ravel() if array.itemsize == 1 else np.frombuffer(array, np.uint8), 0
        else:
            memory, origin = _span(array)
            # In I420 two chroma rows share an array row, which no stride can describe. Offsets have 32 bits, and a row
            # must be as long as a shuffle.
            if frame.format == "i420" or len(memory) >> 30 or not array.strides[1]:
                return cls.of(Frame(np.ascontiguousarray(array), frame.format, frame.size), mixed, tone)
        layout = _layout(frame.format, frame.size, array.strides, origin, mixed, array.itemsize)
        return make(cls, (memory, layout, tone, *frame.size))

    @classmethod
    def of_view(cls, view: np.ndarray) -> Picture:
        return cls.of(Frame.i420(view, (VIEW, VIEW)))

    @property
    def whole(self) -> Pose:
        return make(Pose, (self.width / 2, self.height / 2, self.width, self.height, 0.0))

    @property
    def is_deep(self) -> bool:
        return self.layout.item(FRAME, 2) == SIXTEEN_BITS

    def share_inside(self, pose: Pose) -> float:
        """Of as much of it as could be: a pad outgrows the picture as the vehicle lands on it."""
        (x, y, w, h), width, height = pose.box, self.width, self.height
        if 0 <= x <= width - w and 0 <= y <= height - h:
            return 1.0
        across, down = min(x + w, width) - max(x, 0), min(y + h, height) - max(y, 0)
        return max(across, 0) * max(down, 0) / (min(w, width) * min(h, height))

    def holds(self, pose: Pose) -> bool:
        x, y, w, h = pose.box
        return x >= 0 and y >= 0 and x + w <= self.width and y + h <= self.height

    def grey(self, pose: Pose, rows: int, columns: int) -> np.ndarray:
        """The pose's brightness, as floats from 0 to 255."""
        patch = np.empty((rows, columns), np.float32)
        sample_grey(self, pose, patch)
        return patch

    def colours(self, pose: Pose, rows: int, columns: int) -> np.ndarray:
        """The pose's planes of Y, Cb and Cr, as bytes."""
        patch = np.empty((3, rows, columns), np.uint8)
        sample_colour(self, pose, BRIGHTNESS, patch)
        return patch

    def view(self, pose: Pose) -> np.ndarray:
        """A small I420 picture two boxes across. The networks look at views, and a saved target is made of them."""
        view = np.empty(VIEW_SHAPE, np.uint8)
        sample_view(self, pose, view)
        return view


def _span(array: np.ndarray) -> tuple[np.ndarray, int]:
    """Every byte from the array's lowest address to its highest, and where its first element lies among them."""
    reaches = [stride * (length - 1) for stride, length in zip(array.strides, array.shape, strict=True)]
    forwards = array[tuple(slice(None, None, -1 if reach < 0 else 1) for reach in reaches)]
    memory = as_strided(
        forwards[..., None].view(np.uint8), (sum(map(abs, reaches)) + array.itemsize,), (1,), writeable=False
    )
    return memory, -sum(reach for reach in reaches if reach < 0)


@functools.lru_cache(maxsize=16)
def _layout(
    format: PixelFormat, size: tuple[int, int], strides: tuple[int, ...], origin: int, mixed: bool, depth: int
) -> np.ndarray:
    row, column = strides[:2]
    chroma = origin + size[1] * row
    if format == "grey":
        planes = [(origin, row, column), *[(origin + depth - 1, row, column)] * 2]
        colour = GREY if depth == 1 else SIXTEEN_BITS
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
    return np.array([*planes, (*size, colour)], np.int32)
