"""RTP/H.264 of the tracker's view for a ground station, encoded by a GStreamer child."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time

import cv2
import numpy as np

from edge_tld.drawing import draw_report, scaled_bgr
from edge_tld.faults import Backoff, FaultLog
from edge_tld.links.base import LinkHealth
from edge_tld.report import Report
from edge_tld.service.video.encoder import Encoder, pipeline_words
from edge_tld.service.video.preview import Still, StillTap
from edge_tld.settings.video import VideoSettings
from edge_tld.tracking.frame import Frame

STALE_SECONDS = 1.0
_POLL_SECONDS = 0.1


class RtpSender:
    """Streams until closed. Only its own thread touches the child, which is restarted if it ends or stalls."""

    def __init__(self, settings: VideoSettings) -> None:
        self._settings = settings
        self._tap = StillTap()
        self._latest: Still | None = None
        self._faults = FaultLog("the video stream")
        self._sent = self._skipped = 0
        self._backoff = Backoff(0.5, 10.0)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="video", daemon=True)
        self._thread.start()

    def show(self, frame: Frame | None, report: Report) -> None:
        self._tap.offer(frame, report)

    def health(self) -> LinkHealth:
        name = f"rtp://{self._settings.host}:{self._settings.port}"
        return LinkHealth(name, self._faults.fault, self._sent, self._skipped)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                if (picture := self._next_picture(_POLL_SECONDS)) is not None:
                    self._stream(picture)
            except OSError as error:
                self._faults.note(str(error))
                self._closing.wait(self._backoff.next_delay())

    def _stream(self, first: np.ndarray) -> None:
        """Feeds one child until the size changes. RTP's clock counts pictures, so they go at a steady rate."""
        period = 1 / self._settings.fps
        picture: np.ndarray | None = first
        with contextlib.closing(Encoder(pipeline_words(self._settings, first.shape[1::-1]))) as encoder:
            due = time.monotonic()
            while picture is not None and picture.shape == first.shape and not self._closing.is_set():
                encoder.write(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), self._closing)
                self._sent += 1
                if encoder.written >= self._settings.fps:  # it has lasted a second
                    self._faults.note(encoder.send_failure)
                    self._backoff.reset()
                missed = max(int((time.monotonic() - due) / period) - 2, 0)
                self._skipped += missed
                due += (1 + missed) * period
                self._closing.wait(due - time.monotonic())
                picture = self._next_picture(max(due + period - time.monotonic(), period / 2))

    def _next_picture(self, timeout: float) -> np.ndarray | None:
        """A new picture, else the last again, or a notice once that is stale. None until there has been a frame."""
        self._latest = self._tap.take(timeout) or self._latest
        if self._latest is None or self._latest.report.frame_size is None:
            return None
        frame, report = self._latest
        width, height = self._settings.size(self._latest.report.frame_size)
        if frame is None or time.monotonic() - report.captured > STALE_SECONDS:
            picture = np.zeros((height, width, 3), np.uint8)
            draw_report(picture, dataclasses.replace(report, state="no-video", box=None, predicted=None))
            return picture
        picture = scaled_bgr(frame, (width, height))
        if self._settings.overlay:
            draw_report(picture, report)
        return picture
