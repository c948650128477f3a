"""Frames for a trial."""

from __future__ import annotations

import itertools
import time

import cv2
import numpy as np

from edge_tld.profiling.plan import Trial
from edge_tld.sources.base import Capture, Source, SourceError
from edge_tld.sources.opening import open_source
from edge_tld.sources.playback import Playback
from edge_tld.sources.scene import Scene, SceneRecording
from edge_tld.tracking.box import Box
from edge_tld.tracking.frame import Frame

_SQUARES = 7  # along the frame's shorter side


def absent_target(frame: Frame, box: Box) -> tuple[np.ndarray, Box]:
    """The target's negative, upside down. It has the same size and contrast, so a search for it is as much work."""
    width, height = frame.size
    return 255 - frame.to_bgr()[::-1, ::-1], Box(width - box.x - box.w, height - box.y - box.h, box.w, box.h)


def as_csi(picture: np.ndarray) -> Frame:
    """A BGR picture in the format of a Pi's camera."""
    return Frame.i420(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), (picture.shape[1], picture.shape[0]))


def _liveliest_square(frame: Frame) -> Box:
    picture, (width, height) = frame.to_bgr(), frame.size
    side = max(min(width, height) // _SQUARES, 4)
    corners = itertools.product(range(side, width - 2 * side + 1, side), range(side, height - 2 * side + 1, side))
    x, y = max(corners, key=lambda at: cv2.meanStdDev(picture[at[1] :, at[0] :][:side, :side])[1].sum())
    return Box(x, y, side, side)


class _SceneAsCsi(SceneRecording):
    def decode(self) -> Frame:
        return as_csi(super().decode().array)


class Feed:
    """A camera as it is, or a recording in a camera's place.

    A recording's frames come at the wanted rate, because a processor that has idled is slower than one in a tight
    loop. Each counts as captured once it is ready, so that drawing or decoding it is not blamed on the tracker.
    """

    frame_count = frame_rate = fault = still = None

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._scene = Scene(trial.camera.size) if trial.source == "demo" else None
        self._source = self._open()
        self._waiting: Capture | None = None
        self._due = self._preparing_seconds = 0.0
        self.live = self._source.live

    @property
    def dropped(self) -> int:
        return self._source.dropped

    def cpu_seconds(self) -> float:
        """The process's, with a camera. With a recording, the loop's alone: a camera needs no drawing or decoding."""
        return time.process_time() if self.live else time.thread_time() - self._preparing_seconds

    def peek(self) -> Frame:
        """The frame that the next `read` will give, however long a camera takes to start."""
        while self._waiting is None:
            self._waiting = self._take(0.1)
        return self._waiting.frame

    def usual_box(self) -> Box:
        """The scene's pickup, or else whatever has the most contrast."""
        return (self._scene and self._scene.truth(0)) or _liveliest_square(self.peek())

    def read(self, timeout: float) -> Capture | None:
        capture, self._waiting = self._waiting or self._take(timeout), None
        if capture is None or self.live:
            return capture
        time.sleep(max(self._due - time.monotonic(), 0.0))
        now, period = time.monotonic(), 1 / self._trial.camera.frame_rate
        self._due = max(self._due + period, now)
        return Capture(capture.frame, capture.time, now)

    def rewind(self) -> None:
        """Start a recording again."""
        if not self.live:
            self._source.close()
            self._source, self._waiting = self._open(), None

    def close(self) -> None:
        self._source.close()

    def _open(self) -> Source:
        if self._scene is not None:
            return Playback(_SceneAsCsi(self._scene))
        return open_source(self._trial.source, self._trial.camera)

    def _take(self, timeout: float) -> Capture | None:
        started = time.thread_time()
        capture = self._source.read(timeout)
        self._preparing_seconds += time.thread_time() - started
        if capture is None and self._source.fault:
            raise SourceError(f"no video from {self._source.fault}")
        return capture
