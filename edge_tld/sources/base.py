"""What the loop asks of a source, and what all sources share."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from edge_tld.tracking.frame import MAX_SIDE, MIN_SIDE, Frame

GAP_SECONDS = 1.0  # without a frame, after which the target could be anywhere


class SourceError(Exception):
    """A source that cannot work as named, such as a missing or damaged file. The message names the cause."""


class CutShortError(SourceError):
    """A video has given every frame that it has, and the rest of its file is missing."""


@dataclass(frozen=True, slots=True)
class Capture:
    frame: Frame  # valid until the next `read`
    time: float  # monotonic seconds, or the position in a file
    captured: float  # monotonic seconds
    after_gap: bool = False  # the video broke off before this frame, so the target must be searched for
    camera_motion: np.ndarray | None = None  # for `Tracker.update`, from a source that knows it


class Source(Protocol):
    @property
    def live(self) -> bool:
        """Whether frames come at their own pace, so that a slow reader drops some."""

    @property
    def frame_count(self) -> int | None: ...

    @property
    def frame_rate(self) -> float | None: ...

    @property
    def dropped(self) -> int: ...

    @property
    def fault(self) -> str | None:
        """Why there is no video now."""

    @property
    def still(self) -> Capture | None:
        """The picture that a camera keeps repeating. It may be shown and selected on, but is no new evidence."""

    def read(self, timeout: float) -> Capture | None:
        """The next frame (the newest, if live), or None if none came in time. Raises EOFError at a file's end."""

    def close(self) -> None: ...


class Slot:
    """Memory for one frame, which is allocated again only if the kind of frame changes."""

    def __init__(self) -> None:
        self.array: np.ndarray = np.empty((0, 0), np.uint8)

    def shaped(self, shape: tuple[int, ...], dtype: DTypeLike = np.uint8) -> np.ndarray:
        if self.array.shape != shape or self.array.dtype != dtype:
            self.array = np.empty(shape, dtype)
        return self.array


def copy_of(frame: Frame) -> Frame:
    """One that outlasts the next `read`."""
    return Frame(frame.array.copy(), frame.format, frame.size)


def check_size(name: object, width: int, height: int) -> None:
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
        raise SourceError(f"{name} is {width}x{height}, but each side must be {MIN_SIDE} to {MAX_SIDE} pixels")


def quieten_opencv() -> None:
    """Sources report their own faults once; OpenCV would add a line for every retry and damaged picture."""
    import cv2

    if "OPENCV_LOG_LEVEL" not in os.environ:
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # older OpenCV has it at the top
