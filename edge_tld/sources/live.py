"""A camera kept open on its own thread, of which the reader always gets the newest frame."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from edge_tld.backoff import Backoff
from edge_tld.sources.base import Capture, SourceError
from edge_tld.sources.cameras.base import Camera, Slot
from edge_tld.sources.freshness import LATE_SECONDS, Backlog, Repeats

log = logging.getLogger(__name__)

FIRST_FRAME_SECONDS = 10.0
REOPEN_SECONDS = 2.0  # without a fresh frame
STEADY_SECONDS = 10.0  # of video, after which a fault is news again
WEDGED_SECONDS = 60.0
_CLOSE_SECONDS = 1.0
_SILENT = "no frames are arriving"


class LiveSource:
    """Three slots go round between the camera, the newest frame and the reader, so neither side waits or copies.

    `sensor` says that the camera's pictures have noise, and so never repeat.
    """

    live = True
    frame_count = None

    def __init__(self, name: str, open_camera: Callable[[], Camera], *, sensor: bool) -> None:
        self.frame_rate: float | None = None
        self.dropped = 0
        self.fault: str | None = None
        self._name = name
        self._open_camera = open_camera
        self._repeats = Repeats() if sensor else None
        self._filling, self._ready, self._lent = Slot(), Slot(), Slot()
        self._newest: Capture | None = None
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="camera", daemon=True)
        self._backoff = Backoff(0.25, 2.0)
        self._logged: set[str] = set()
        self._symptom = _SILENT
        self._was_read = self._announce_return = False
        self._last_frame: float | None = None
        self._last_fault = 0.0
        self._waited_in_vain = 0.0

    def start(self) -> None:
        """Open the camera now. Otherwise the first read does."""
        if self._thread.ident is None:
            self._thread.start()

    def read(self, timeout: float) -> Capture | None:
        with self._changed:
            if not self._was_read:  # frames from before anybody wanted them were not missed
                self._was_read, self.dropped = True, 0
                self.start()
            self._changed.wait_for(lambda: self._newest is not None, timeout)
            capture, self._newest = self._newest, None
            now = time.monotonic()
            if capture is not None:
                if now - capture.captured < LATE_SECONDS:
                    self._ready, self._lent = self._lent, self._ready
                    return capture
                self.dropped += 1
            # Judged here, because the camera's thread may be stuck inside a driver.
            if self.fault is None and self._last_frame is not None and now - self._last_frame > LATE_SECONDS:
                self._fail(self._symptom)
        # Counted in time spent waiting, so that a process that was itself paused does not blame the driver.
        self._waited_in_vain += timeout
        if self._waited_in_vain > WEDGED_SECONDS:
            raise SourceError(f"{self._name}: the camera's driver has hung, and only a restart can free it")
        return None

    def close(self) -> None:
        self._closing.set()
        if self._thread.ident is not None:
            self._thread.join(_CLOSE_SECONDS)

    def _keep_open(self) -> None:
        while not self._closing.is_set():
            self._waited_in_vain = 0.0
            try:
                with contextlib.closing(self._open_camera()) as camera:
                    self._relay(camera)
            except Exception as error:  # camera libraries raise every kind, and each means: try again
                self._fail(getattr(error, "strerror", None) or str(error) or type(error).__name__)
            self._closing.wait(self._backoff.next_delay())

    def _relay(self, camera: Camera) -> None:
        backlog = Backlog()
        self._symptom = _SILENT
        deadline = time.monotonic() + FIRST_FRAME_SECONDS
        while not self._closing.is_set():
            capture = camera.grab(self._filling)
            now, self._waited_in_vain = time.monotonic(), 0.0
            if capture is None:
                pass
            elif backlog.holds(now) or now - capture.captured > LATE_SECONDS:
                self._discard("frames are arriving too late")
            elif self._repeats and self._repeats.holds(capture.frame.array[: capture.frame.size[1]]):
                self._discard("the picture is frozen")
            else:
                self.frame_rate = camera.frame_rate
                self._publish(capture, now)
                deadline = now + REOPEN_SECONDS
            if now > deadline:
                raise SourceError(self._symptom)

    def _discard(self, symptom: str) -> None:
        with self._changed:
            self._symptom = symptom
            self.dropped += 1

    def _publish(self, capture: Capture, now: float) -> None:
        with self._changed:
            self.dropped += self._newest is not None
            self._filling, self._ready = self._ready, self._filling
            self._newest, self._last_frame, self._symptom, self.fault = capture, now, _SILENT, None
            self._changed.notify()
            if self._announce_return:
                self._announce_return = False
                log.info("%s: video is back", self._name)
            if now - self._last_fault > STEADY_SECONDS:
                self._logged.clear()
                self._backoff.reset()

    def _fail(self, reason: str) -> None:
        """A camera that keeps failing, or coming and going, is logged once for each of its first few reasons."""
        with self._changed:
            self.fault, self._last_fault = f"{self._name}: {reason}", time.monotonic()
            if reason not in self._logged and len(self._logged) < 4 and not self._closing.is_set():
                self._logged.add(reason)
                self._announce_return = True
                log.warning("no video from %s", self.fault)
