"""A picture in the caller's own memory, and its pixel format."""

from __future__ import annotations

import functools
from typing import Literal, get_args

import numpy as np

PixelFormat = Literal["grey", "bgr", "rgb", "i420", "nv12"]
_FORMATS, _YUV = get_args(PixelFormat), ("i420", "nv12")
MIN_SIDE, MAX_SIDE = 16, 8192


class Frame:
    """Wraps an array without copying it. A bare array is BGR, BGRA or grey."""

    __slots__ = ("array", "format", "size")
    format: PixelFormat
    size: tuple[int, int]

    def __init__(self, array: np.ndarray, format: PixelFormat = "bgr", size: tuple[int, int] | None = None) -> None:
        self.array = array if type(array) is np.ndarray else _plain_array(array)
        if format not in _FORMATS:
            raise ValueError(f"unknown pixel format {format!r}: choose from {', '.join(_FORMATS)}")
        size = _checked_yuv_size(size) if format in _YUV else None
        self.format, self.size = _checked_layout(array.shape, array.dtype, format, size)

    @classmethod
    def of(cls, frame: Frame | np.ndarray) -> Frame:
        return frame if isinstance(frame, Frame) else cls(frame)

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

    def to_bgr(self) -> np.ndarray:
        """A new 8-bit BGR picture, for drawing."""
        import cv2

        array = self.array
        if self.format in _YUV:
            code = cv2.COLOR_YUV2BGR_I420 if self.format == "i420" else cv2.COLOR_YUV2BGR_NV12
            return np.ascontiguousarray(cv2.cvtColor(array, code)[:, : self.size[0]])
        if array.dtype == np.uint16:
            coldest, hottest = np.percentile(array[::4, ::4], (0.2, 99.8)).tolist()  # a few dead pixels are usual
            gain = 255 / max(hottest - coldest, 1)
            array = cv2.addWeighted(array, gain, array, 0, -gain * coldest, dtype=cv2.CV_8U)
        codes = {"grey": cv2.COLOR_GRAY2BGR, "rgb": cv2.COLOR_RGBA2BGR, "bgr": cv2.COLOR_BGRA2BGR}
        return cv2.cvtColor(array, codes[self.format])


def _plain_array(array: object) -> np.ndarray:
    if array is None:
        raise ValueError("the frame is None: the camera or file gave no picture")
    if not isinstance(array, np.ndarray):
        raise ValueError(f"the frame is a {type(array).__name__} and must be a NumPy array: use numpy.asarray(frame)")
    return np.asarray(array)  # a subclass, such as a matrix, may reshape in a way of its own


def _checked_yuv_size(size: tuple[int, int] | None) -> tuple[int, int]:
    if not isinstance(size, (tuple, list)) or len(size) != 2 or size[0] % 2 or size[1] % 2:
        raise ValueError(f"a YUV420 frame needs size=(width, height), both even, not {size}")
    return int(size[0]), int(size[1])


@functools.lru_cache(maxsize=16)
def _checked_layout(
    shape: tuple[int, ...], dtype: np.dtype, format: PixelFormat, yuv_size: tuple[int, int] | None
) -> tuple[PixelFormat, tuple[int, int]]:
    """The format and the size. A camera's frames are all alike, so the answer is kept."""
    if 0 in shape:
        raise ValueError(f"the frame is empty: its shape is {shape}")
    if len(shape) != 2 and shape[2:] not in ((1,), (3,), (4,)):
        raise ValueError(f"the frame's shape is {shape} and must be (h, w), (h, w, 1), (h, w, 3) or (h, w, 4)")
    width, height = yuv_size or (shape[1], shape[0])
    if yuv_size:
        if len(shape) != 2 or shape[0] != height * 3 // 2 or shape[1] < width or shape[1] % 2:
            raise ValueError(
                f"a {width}x{height} YUV420 frame has the shape ({height * 3 // 2}, stride), "
                f"with an even stride of {width} or more, not {shape}"
            )
    elif len(shape) == 2 or shape[2] == 1:
        format = "grey"
    elif format == "grey":
        raise ValueError(f"a grey frame has one channel, not {shape[2]}")
    if min(width, height) < MIN_SIDE or max(width, height) > MAX_SIDE:
        raise ValueError(f"the frame is {width}x{height}: each side must be {MIN_SIDE} to {MAX_SIDE} pixels")
    if dtype != np.uint8 and not (format == "grey" and dtype == np.uint16):
        raise ValueError(
            f"the frame holds {dtype} and must hold uint8 (or uint16, if grey): convert it with "
            "cv2.normalize(frame.astype('float32'), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)"
        )
    return format, (width, height)
