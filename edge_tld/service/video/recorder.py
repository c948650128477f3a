"""The flight recorder. The loop pays for one copy of each frame, and another thread does the rest."""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import av
import numpy as np

from edge_tld.faults import describe
from edge_tld.links.base import LinkHealth
from edge_tld.report import Report
from edge_tld.service.video.flight_video import LOSSLESS, SOFTWARE, HardwareError, board_encoder
from edge_tld.service.video.flight_writer import Entry, FlightWriter, Note
from edge_tld.service.video.flights import FlightFolder, size_of
from edge_tld.settings.config import Config
from edge_tld.sources.base import Capture, Slot, Source
from edge_tld.sources.names import without_secrets
from edge_tld.sources.playback import USUAL_FRAME_RATE
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.snapshot import Snapshot

if TYPE_CHECKING:
    from edge_tld.tracker import Tracker

log = logging.getLogger(__name__)

# A power cut loses what is waiting, the video's last 0.2 s, and what came since the last sync: under 2 s in all.
BACKLOG_SECONDS = 0.8
SYNC_SECONDS = 0.5
BACKLOG_BYTES = 16 * 2**20
_MOST_ENTRIES = 2000  # without frames; only a disk that has hung leaves so many waiting
_CLOSE_SECONDS = 3.0

_Event = Entry | Literal["begin", "end", "close"]


def recorded_settings(config: Config) -> dict[str, Any]:
    """What the user set, without secrets."""
    apart = {"source": True, "outputs": True, "box": True, "point": True, "web": {"token"}, "tracker": {"name"}}
    settings = config.model_dump(mode="json", exclude_unset=True, exclude=apart)  # type: ignore[arg-type]
    if config.give_up_seconds:  # a replay steers nothing, but must give up as the flight did
        settings["selection"] = {**settings.get("selection", {}), "give_up_seconds": config.give_up_seconds}
    outputs = [str(output) for output in config.outputs]
    return {**settings, "source": without_secrets(config.source), "outputs": outputs, "preset": config.preset}


class Recorder:
    """Records from its first report on. `note`, `note_target` and `add` are the loop's; the rest is any thread's.

    A failure stops the recording until the next `start`, and nothing else.
    """

    def __init__(self, config: Config, source: Source) -> None:
        self.recording = True
        self.flight: Path | None = None
        self._source = source
        self._settings = recorded_settings(config)
        self._folder = FlightFolder(config.record)
        board = board_encoder() if config.record.hardware else None
        self._encoder = LOSSLESS if config.record.lossless else board or SOFTWARE
        self._fault: str | None = None
        self._written = self._skipped = 0
        self._started = time.monotonic()
        self._wants_new_flight = True
        self._notes: list[Note] = []
        self._kind: object = None  # of this flight's frames
        self._events: queue.SimpleQueue[_Event] = queue.SimpleQueue()
        self._waiting: deque[tuple[float, Slot]] = deque()  # the copies among the events, and since when
        self._spare: list[Slot] = []
        self._progress = threading.Event()
        self._writer: FlightWriter | None = None
        self._size = 0
        self._thread = threading.Thread(target=self._run, name="record", daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started if self.recording else 0.0

    def start(self) -> None:
        if not self.recording:
            self._wants_new_flight, self._started, self._fault = True, time.monotonic(), None
            self.recording = True

    def stop(self) -> None:
        if self.recording:
            self.recording = False
            self._events.put("end")

    def health(self) -> LinkHealth:
        return LinkHealth("recorder", self._fault, self._written, self._skipped)

    def close(self) -> None:
        self.recording = False
        self._events.put("close")
        self._thread.join(_CLOSE_SECONDS if self._source.live else None)

    def note(self, command: Mapping[str, Any]) -> None:
        """A command that was applied since the last report."""
        self._notes.append(command)

    def note_target(self, tracker: Tracker) -> None:
        if self.recording:
            self._notes.append(tracker.snapshot())

    def add(
        self, capture: Capture | None, report: Report, tracker: Tracker | None, camera_motion: np.ndarray | None = None
    ) -> None:
        notes, self._notes = self._notes, []
        if not self.recording:
            return
        kind = capture and (capture.frame.size, capture.frame.format, capture.frame.array.dtype)
        if self._wants_new_flight or (kind and self._kind and kind != self._kind):
            self._wants_new_flight, self._kind = False, None
            self._events.put("begin")
            notes = _opening_notes(notes, report, tracker)
        self._kind = kind or self._kind
        if self._events.qsize() > _MOST_ENTRIES:
            self._fail("the disk is not answering")
            return
        sent = time.monotonic()
        frame = None if capture is None else self._copy(capture.frame, is_needed=bool(notes))
        after_gap = capture is not None and capture.after_gap
        motion = None if camera_motion is None else np.array(camera_motion)
        self._events.put(Entry(report, sent, notes, capture is not None, frame, after_gap, motion))

    def _copy(self, frame: Frame, is_needed: bool) -> Frame | None:
        """A camera's frame is skipped if the encoder is behind, though less readily if a command was applied on it."""
        while self._is_behind(frame.array.nbytes, 2 if is_needed else 1):
            if self._source.live or not self.recording:
                self._skipped += 1
                return None
            self._progress.wait(0.1)
            self._progress.clear()
        slot = self._spare.pop() if self._spare else Slot()
        np.copyto(slot.shaped(frame.array.shape, frame.array.dtype), frame.array)
        self._waiting.append((time.monotonic(), slot))
        return Frame(slot.array, frame.format, frame.size)

    def _is_behind(self, frame_bytes: int, allowance: int) -> bool:
        with contextlib.suppress(IndexError):
            is_late = time.monotonic() - self._waiting[0][0] > allowance * BACKLOG_SECONDS
            return is_late or len(self._waiting) * frame_bytes > allowance * BACKLOG_BYTES
        return False

    def _run(self) -> None:
        sync_due, event = 0.0, None
        while event != "close":
            event = None
            with contextlib.suppress(queue.Empty):
                event = self._events.get(timeout=SYNC_SECONDS / 2)
            try:
                self._handle(event)
                if self._writer is not None and time.monotonic() >= sync_due:
                    sync_due = time.monotonic() + SYNC_SECONDS
                    self._keep_house(self._writer)
            except Exception as error:  # whatever it is, it must stop only the recording
                self._give_up(error)
            if isinstance(event, Entry) and event.frame is not None:
                self._spare.append(self._waiting.popleft()[1])
                self._progress.set()

    def _handle(self, event: _Event | None) -> None:
        if isinstance(event, Entry):
            if self._writer is not None:
                self._writer.write(event, self._source.frame_rate or USUAL_FRAME_RATE)
                self._written += event.frame is not None
        elif event is not None:
            self._end_flight()
            if event == "begin":
                self._writer = FlightWriter(self._folder.new_flight(), self._settings, self._encoder)
                self.flight, self._size = self._writer.path, 0
                log.info("recording to %s", self.flight)

    def _keep_house(self, writer: FlightWriter) -> None:
        writer.sync()
        size = size_of(writer.path)
        growth, self._size = size - self._size, size
        self._folder.make_room(size + 2 * growth)
        if size > self._folder.cap / 2 >= size - growth:
            self._wants_new_flight = True  # so that the latest minutes are kept, and the earliest can go

    def _end_flight(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()

    def _give_up(self, error: Exception) -> None:
        with contextlib.suppress(OSError, av.FFmpegError):
            self._end_flight()
        if isinstance(error, HardwareError):
            log.warning("the board's video encoder failed (%s), so recording goes on in software", error)
            self._encoder, self._wants_new_flight = SOFTWARE, True
        else:
            self._fail(describe(error))

    def _fail(self, reason: str) -> None:
        self._fault = f"recording to {self._folder.path} has stopped: {reason}"
        log.error("%s", self._fault)
        self.stop()


def _opening_notes(notes: list[Note], report: Report, tracker: Tracker | None) -> list[Note]:
    """A flight that begins in mid-track starts from the target as it is now."""
    last = notes[-1] if notes else None
    if isinstance(last, Snapshot) or (last and last["command"] == "select" and last["time"] == report.time):
        return [last]
    if tracker is None:
        return []
    placed = [{"command": "correct", "box": list(report.box), "time": report.time}] if report.box else []
    return [tracker.snapshot(), *placed]
