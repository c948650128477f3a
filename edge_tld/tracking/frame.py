"""A picture in the caller's own memory, described so that kernels can read it in place."""

from __future__ import annotations

from typing import Literal

import numpy as np

PixelFormat = Literal["grey", "bgr", "rgb", "i420", "nv12"]
MIN_SIDE, MAX_SIDE = 16, 8192


class Frame:
    """Wraps an array without copying it. A bare array is BGR, BGRA or grey."""

    __slots__ = ("array", "format", "size")

    def __init__(self, array: np.ndarray, format: PixelFormat = "bgr", size: tuple[int, int] | None = None) -> None:
        self.array = array
        self.format: PixelFormat = "grey" if format == "bgr" and array.shape[2:] in ((), (1,)) else format
        self.size = size or (array.shape[1], array.shape[0])

    @classmethod
    def rgb(cls, array: np.ndarray) -> Frame:
        return cls(array, "rgb")

    @classmethod
    def i420(cls, array: np.ndarray, size: tuple[int, int]) -> Frame:
        """YUV420 as picamera2 gives it: (h * 3 / 2, stride), with U and V at half the stride."""
        return cls(array, "i420", size)

    @classmethod
    def nv12(cls, array: np.ndarray, size: tuple[int, int]) -> Frame:
        """(h * 3 / 2, stride), with U and V interleaved."""
        return cls(array, "nv12", size)
