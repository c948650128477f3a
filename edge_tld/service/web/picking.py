"""`edge-tld run --pick`: the page opens on a paused recording, and the run starts from what is chosen there."""

from __future__ import annotations

import logging
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from edge_tld.commands import Answer, Command, Save, Select, SelectPoint, Submit
from edge_tld.links.base import LinkHealth
from edge_tld.report import Report
from edge_tld.service.control.selecting import box_of
from edge_tld.service.video.preview import Still
from edge_tld.service.web.conversation import Backend, StatusReader
from edge_tld.service.web.page import WebPage
from edge_tld.settings.config import Config
from edge_tld.sources.base import SourceError, copy_of
from edge_tld.sources.opening import open_recording
from edge_tld.sources.playback import Recording, frame_at
from edge_tld.tracking.box import Box
from edge_tld.tracking.frame import Frame

log = logging.getLogger(__name__)

_DEFAULTS = {"port": 0, "max_side": 1280}  # any free port, and a picture for a desktop's screen
_POLL_SECONDS = 0.1
_MOST_SECONDS_OFF_PACE = 0.5


@dataclass(frozen=True)
class PickedStart:
    """Rounded as the flags are, so that they repeat the run exactly."""

    start: float
    point: tuple[float, float] | None = None
    box: Box | None = None

    @property
    def flags(self) -> str:
        name, numbers = ("point", self.point) if self.box is None else ("box", self.box)
        return f"--start {self.start:.10g} --{name} {','.join(f'{number:g}' for number in numbers or ())}"


class Picker:
    """Serves one page from the choice to the end of the run, for which it is an output."""

    def __init__(self, config: Config) -> None:
        self._config = config
        recording = open_recording(config.source, config.camera)
        self._recording: Recording | None = recording  # until a target is chosen
        self._playback = {"duration": recording.duration, "frame_rate": recording.frame_rate}
        self._reading = threading.Lock()
        self._last_still: Still | None = None
        self._choice: PickedStart | None = None
        self._offers: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._run: Backend | None = None
        self._is_hurried = config.realtime  # which has a pace of its own
        self._clock_offset = 0.0  # from the position in the recording to monotonic seconds
        self._position = 0.0
        unset = {key: value for key, value in _DEFAULTS.items() if key not in config.web.model_fields_set}
        self._page = WebPage(config.web.model_copy(update=unset), self._submit, self._status, paused=self)

    def choose(self, should_stop: Callable[[], bool]) -> PickedStart | None:
        """Waits until somebody chooses a target that can be tracked. None if the run was stopped first."""
        is_invited = False
        while self._choice is None and not should_stop():
            if not is_invited and (link := self._page.invitation()):
                is_invited = True
                log.info("choose the target there; Ctrl-C gives up")
                _open_browser(link)
            try:
                self._consider(self._offers.get(timeout=_POLL_SECONDS))
            except queue.Empty:
                continue
        return self._choice

    def follow(self, submit: Submit, status: StatusReader) -> Picker:
        """From now on the page shows the run, and commands it."""
        self._run = Backend(submit, status, None)
        return self

    @property
    def watched(self) -> bool:
        return self._page.watched

    @property
    def links(self) -> list[str]:
        return self._page.links

    def show(self, frame: Frame | None, report: Report) -> None:
        """Holds the loop to the recording's own pace while somebody watches. No frame is dropped."""
        self._page.show(frame, report)
        self._position = report.time
        if self.watched and not self._is_hurried:
            early = self._clock_offset + report.time - time.monotonic()
            if abs(early) > _MOST_SECONDS_OFF_PACE:
                self._clock_offset, early = self._clock_offset - early, 0
            time.sleep(max(early, 0))

    def health(self) -> LinkHealth:
        return self._page.health()

    def close(self) -> None:
        self._page.close(farewell={"ended": self._position})
        self._close_recording()

    def _consider(self, command: Command) -> None:
        try:
            choice = self._checked(command)
        except ValueError as error:
            command.answer(str(error))
            return
        self._choice = choice
        self._close_recording()
        log.info("to repeat this run, put these in place of --pick: %s", choice.flags)
        command.answer(target=1)

    def _checked(self, command: Command) -> PickedStart:
        """Raises ValueError for what the run would refuse, while another can still be chosen."""
        from edge_tld import Tracker

        if not isinstance(command, Select | SelectPoint) or command.seen is None:
            raise ValueError("choose a target on the picture first")
        frame, start, tap_size = command.seen.frame, round(command.seen.time, 3), self._config.selection.tap_size
        if isinstance(command, SelectPoint):
            point = round(command.x, 1), round(command.y, 1)
            choice, box = PickedStart(start, point=point), box_of(SelectPoint(*point, fractions=False), frame, tap_size)
        else:
            box = Box(*(round(pixels, 1) for pixels in box_of(command, frame)))
            choice = PickedStart(start, box=box)
        Tracker(self._config.tracker).init(frame, box)
        return choice

    def _submit(self, command: Command) -> None:
        if self._choice is None:
            self._offers.put(command)
        elif self._run is None:
            command.answer("the run is starting: try again")
        else:
            if not isinstance(command, Save):
                log.warning("a command from the page has changed the run, so the flags repeat it only up to here")
            self._run.submit(command)

    def _status(self) -> Answer:
        playback = {**self._playback, "flags": self._choice and self._choice.flags}
        return {**(self._run.status() if self._run else {}), "playback": playback}

    def still_at(self, seconds: float) -> Still | None:
        with self._reading:
            if self._recording is None:
                return None
            if self._last_still is None or seconds != self._position:  # a pinch asks for one moment again and again
                self._position, self._last_still = seconds, _read_still(self._recording, seconds)
            return self._last_still

    def hurry(self) -> None:
        self._is_hurried = True

    def _close_recording(self) -> None:
        with self._reading:
            if self._recording is not None:
                self._recording.close()
                self._recording = self._last_still = None


def _read_still(recording: Recording, seconds: float) -> Still:
    report = Report(run=0, seq=0, time=seconds, captured=time.monotonic(), target=0, state="idle")
    try:
        capture = frame_at(recording, seconds)
    except SourceError as error:  # the rest of it may be good
        return Still(None, replace(report, state="no-video", reason=str(error)))
    frame = copy_of(capture.frame)
    return Still(frame, replace(report, time=capture.time, frame_size=frame.size))


def _open_browser(link: str) -> None:
    """In a child, whose chatter cannot get into the reports. Without TERM it never starts a text-mode browser."""
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}
    command, nowhere = [sys.executable, "-I", "-m", "webbrowser", link], subprocess.DEVNULL
    child = subprocess.Popen(
        command, stdin=nowhere, stdout=nowhere, stderr=nowhere, env=environment, start_new_session=True
    )
    threading.Thread(target=child.wait, name="browser", daemon=True).start()
