"""A camera kept open on its own thread, of which the reader always gets the newest frame."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import math
import threading
import time
from collections.abc import Callable

from edge_tld.faults import Backoff, describe
from edge_tld.sources.base import GAP_SECONDS, Capture, Slot, SourceError
from edge_tld.sources.cameras.base import CameraConnection, Shot
from edge_tld.sources.freshness import LATE_SECONDS, Backlog, StreamClock, is_same_picture

log = logging.getLogger(__name__)

FIRST_FRAME_SECONDS = 10.0
REOPEN_SECONDS = 2.0  # without a timely frame
STEADY_SECONDS = 10.0  # of video, after which retries are quick again
WEDGED_SECONDS = 60.0
_SILENT = "no frames are arriving"
_LATE = "frames are arriving too late"
_STILL = "the picture is not changing"


class LiveSource:
    """Hands over only frames that are both recent and new, whatever the kind of camera.

    Three slots go round between the camera, the newest frame and the reader, so neither side waits or copies.
    `delay` is the camera's own, in seconds, and `close_seconds` is how long it may take to close.
    """

    live = True
    frame_count = None

    def __init__(
        self, name: str, open_camera: Callable[[], CameraConnection], delay: float = 0.0, close_seconds: float = 1.0
    ) -> None:
        self.frame_rate: float | None = None
        self.dropped = 0
        self.fault: str | None = None
        self.still: Capture | None = None
        self._name = name
        self._open_camera = open_camera
        self._delay = delay
        self._close_seconds = close_seconds
        self._filling, self._ready, self._lent = Slot(), Slot(), Slot()
        self._newest: Shot | None = None  # in `_ready` until it is read, and then in `_lent`
        self._is_unread = self._was_read = self._broke_off = False
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="camera", daemon=True)
        self._backoff = Backoff(0.25, 2.0)
        self._clock = StreamClock()
        self._symptom = _SILENT
        self._last_change = math.inf
        self._last_repeat = -math.inf
        self._last_seen = math.inf  # when the reader's picture was last known to show the present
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
            self._changed.wait_for(lambda: self._is_unread, timeout)
            now, self.still = time.monotonic(), None
            if self._newest is not None:
                if self._is_unread and (capture := self._lend(self._newest, now)):
                    return capture
                self._judge_silence(self._newest, now)
        # Counted in time spent waiting, so that a process that was itself paused does not blame the driver.
        self._waited_in_vain += timeout
        if self._waited_in_vain > WEDGED_SECONDS:
            raise SourceError(f"{self._name}: the camera's driver has hung, and only a restart can free it")
        return None

    def close(self) -> None:
        self._closing.set()
        if self._thread.ident is not None:
            self._thread.join(self._close_seconds)

    def _lend(self, shot: Shot, now: float) -> Capture | None:
        self._ready, self._lent, self._is_unread = self._lent, self._ready, False
        if now - shot.captured >= LATE_SECONDS:
            self.dropped += 1
            return None
        after_gap = self._broke_off or shot.captured - self._last_seen > GAP_SECONDS
        self._broke_off, self._last_seen = False, shot.captured
        return dataclasses.replace(self._capture(shot, shot.captured), after_gap=after_gap)

    def _judge_silence(self, last: Shot, now: float) -> None:
        """On the reader's thread, because the camera's may be stuck inside a driver."""
        if now - self._last_change <= LATE_SECONDS:
            return
        if now - self._last_repeat <= LATE_SECONDS:
            self.still, self._last_seen = self._capture(last, self._last_repeat), self._last_repeat
            self._set_fault(_STILL)
        elif self.fault is None or self.fault.endswith(_STILL):
            self._fail(self._symptom)

    def _capture(self, shot: Shot, captured: float) -> Capture:
        return Capture(shot.frame, captured - self._delay, captured - self._delay)

    def _keep_open(self) -> None:
        while not self._closing.is_set():
            self._waited_in_vain = 0.0
            try:
                with contextlib.closing(self._open_camera()) as camera:
                    self._relay(camera)
            except Exception as error:  # camera libraries raise every kind, and each means: try again
                self._fail(describe(error))
            self._closing.wait(self._backoff.next_delay())

    def _relay(self, camera: CameraConnection) -> None:
        backlog = Backlog()
        self._clock.restart()
        self._symptom = _SILENT
        deadline = time.monotonic() + FIRST_FRAME_SECONDS
        while not self._closing.is_set():
            shot = camera.grab(self._filling)
            now, self._waited_in_vain = time.monotonic(), 0.0
            if shot is not None:
                shot = shot._replace(captured=shot.captured - self._clock.lag(shot.stamp, shot.captured))
                if backlog.holds(now) or now - shot.captured > LATE_SECONDS:
                    self._discard()
                else:
                    self.frame_rate = camera.frame_rate
                    self._take(shot, now)
                    deadline = now + REOPEN_SECONDS
            if now > deadline:
                raise SourceError(self._symptom)

    def _discard(self) -> None:
        with self._changed:
            self._symptom = _LATE
            self.dropped += 1

    def _take(self, shot: Shot, now: float) -> None:
        self._symptom = _SILENT
        if self._newest is not None and is_same_picture(shot.frame, self._newest.frame, shot.inter_coded):
            self._last_repeat = shot.captured
            return
        with self._changed:
            self.dropped += self._is_unread
            self._filling, self._ready = self._ready, self._filling
            self._newest, self._is_unread, self._last_change, self._last_repeat = shot, True, now, -math.inf
            self._changed.notify()
            if self.fault is not None:
                self.fault = None
                log.info("%s: video is back", self._name)
            if now - self._last_fault > STEADY_SECONDS:
                self._backoff.reset()

    def _fail(self, reason: str) -> None:
        with self._changed:
            self._broke_off, self._last_fault = self._newest is not None, time.monotonic()
            self._last_repeat = -math.inf
            self._set_fault(reason)

    def _set_fault(self, reason: str) -> None:
        fault = f"{self._name}: {reason}"
        if fault != self.fault and not self._closing.is_set():
            log.warning("no video from %s", fault)
        self.fault = fault
