"""Applies commands between frames, a slice at a time, so that none holds up the reports."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, NamedTuple

from edge_tld.commands import Command, Correct, ListTargets, Load, Save, Select, SelectPoint, Stop, Undo, Zoom
from edge_tld.links.geometry.locator import Locator
from edge_tld.service.control.command_queue import CommandQueue, refuse
from edge_tld.service.control.frame_ring import FrameRing
from edge_tld.service.control.saved_targets import TargetStore
from edge_tld.service.control.selecting import CatchUp, box_of
from edge_tld.service.control.track_manager import TrackManager
from edge_tld.settings.links import LinkSettings
from edge_tld.sources.base import Capture, copy_of
from edge_tld.tracking.result import Result

if TYPE_CHECKING:
    from edge_tld.service.recovery.checkpoints import Checkpoints
    from edge_tld.service.video.recorder import Recorder
    from edge_tld.tracker import Tracker

log = logging.getLogger(__name__)

TURN_SECONDS = 0.015  # for starting a target and catching up, between two frames of a camera


class BoxRefusedError(ValueError):
    """The box or point that was given for the first frame cannot be tracked."""


class _Selecting(NamedTuple):
    command: Command
    work: Future[CatchUp]


class _Loading(NamedTuple):
    command: Load
    work: Future[Tracker]


class Dispatcher:
    """Holds all that commands act on. The old target goes on until a new one is ready, or if that is refused."""

    def __init__(
        self,
        tracks: TrackManager,
        commands: CommandQueue | None = None,
        *,
        first: Select | SelectPoint | None = None,
        ring: FrameRing | None = None,
        tap_size: float | None = None,
        store: TargetStore | None = None,
        locator: Locator | None = None,
        checkpoints: Checkpoints | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self.tracks = tracks
        self.ring = ring or FrameRing()
        self.locator = locator or Locator(LinkSettings())
        self.checkpoints = checkpoints
        self.recorder = recorder
        self._commands = commands or CommandQueue()
        self._first = first
        self._tap_size = tap_size
        self._store = store or TargetStore()
        self._starter = ThreadPoolExecutor(1, "select")
        self._pending: _Selecting | _Loading | None = None
        self._now = 0.0
        self._deadline = math.inf

    def take_turn(self, capture: Capture | None, now: float, live: bool) -> Result | None:
        """Gives this frame's result if a command has produced it. A recording waits for its commands."""
        self._now, self._deadline = now, time.monotonic() + TURN_SECONDS if live else math.inf
        if self.tracks.give_up_if_overdue(now):
            self._target_changed()
        result = None
        if isinstance(self._pending, _Selecting) and self._commands.holds_stop(self.tracks.number):
            self._cancel("the selection was stopped")
        # One command for each frame, so that a flood cannot hold one up.
        if not isinstance(self._pending, _Selecting) and (command := self._commands.take()):
            result = self._refusing(command, lambda: self._apply(command, capture))
        if result is None and self._pending is not None:
            result = self._refusing(self._pending.command, lambda: self._go_on(capture))
        if self._first is not None and self._pending is None and capture is not None:
            result = self._select_first(self._first, capture)
        return result

    def close(self) -> None:
        self._commands.close()
        self._cancel("the service is stopping")
        self._starter.shutdown()
        self._store.close()

    def _refusing(self, command: Command, work: Callable[[], Result | None]) -> Result | None:
        try:
            return work()
        except ValueError as error:
            if self._pending is not None and self._pending.command is command:
                self._pending = None
            refuse(command, str(error))
            return None

    def _apply(self, command: Command, capture: Capture | None) -> Result | None:
        match command:
            case Select() | SelectPoint():
                self._begin(self._start_selecting(command, _required(capture)))
            case Correct():
                return self._correct(command, _required(capture))
            case Load():
                self._begin(_Loading(command, self._store.load(command.name)))
            case Stop():
                self._stop(command)
            case Undo():
                self._undo(command)
            case Save():
                self._store.save(self._tracker("save"), command)
            case ListTargets():
                self._store.list(command)
            case Zoom():
                self.locator.lens.zoom(command.horizontal_fov, time.monotonic())
                command.answer()
        return None

    def _begin(self, work: _Selecting | _Loading) -> None:
        self._cancel("a later command has replaced it")
        self._pending = work

    def _cancel(self, reason: str) -> None:
        pending, self._pending = self._pending, None
        if pending is not None:
            pending.work.cancel()
            refuse(pending.command, reason)

    def _go_on(self, capture: Capture | None) -> Result | None:
        pending, tracks = self._pending, self.tracks
        if isinstance(pending, _Selecting):
            newest, left = _required(capture), self._deadline - time.monotonic()
            if not wait([pending.work], None if left == math.inf else left).done:
                return None
            catch_up = pending.work.result()
            if (result := catch_up.advance(newest, self._deadline)) is None:
                return None
            self._pending = None
            self._replace(catch_up.tracker)
            tracks.confirm(self._now)
            self._note("select", box=list(catch_up.box), time=catch_up.seen_time)
            log.info("target %d selected at %.0f,%.0f,%.0f,%.0f", tracks.number, *catch_up.box)
            pending.command.answer(target=tracks.number, box=[round(value, 1) for value in catch_up.box])
            return result
        if pending is not None and (pending.work.done() or self._deadline == math.inf):
            self._replace(pending.work.result())
            self._pending = None
            self._note_target()
            log.info("target %d loaded from %s", tracks.number, pending.command.name)
            pending.command.answer(target=tracks.number)
        return None

    def _start_selecting(self, command: Select | SelectPoint, newest: Capture) -> _Selecting:
        """On another thread, since fitting and learning a target cannot be sliced, and take a board several frames."""
        seen = self._seen(command, newest)
        frame = copy_of(seen.frame)

        def start() -> CatchUp:
            box, tracker = box_of(command, frame, self._tap_size), self.tracks.new_tracker()
            return CatchUp(tracker, tracker.init(frame, box, timestamp=seen.time), box, seen.time, self.ring)

        return _Selecting(command, self._starter.submit(start))

    def _select_first(self, command: Select | SelectPoint, capture: Capture) -> Result | None:
        try:
            (selecting := self._start_selecting(command, capture)).work.result()
            self._pending = selecting
        except ValueError as error:
            key = "box" if isinstance(command, Select) else "point"
            if self.checkpoints is None or not self.checkpoints.supervised:
                raise BoxRefusedError(f"{key}: {error}") from None
            log.error("waiting for a selection, because the configured %s was refused: %s", key, error)
            self._target_changed()
        return self._go_on(capture)

    def _correct(self, command: Correct, newest: Capture) -> Result | None:
        tracker = self._tracker("correct")
        seen = self._seen(command, newest)
        box = box_of(command, seen.frame)
        result = tracker.correct(seen.frame, box, timestamp=seen.time)
        self.tracks.confirm(self._now)
        self._note("correct", box=list(box), time=seen.time)
        command.answer()
        return CatchUp(tracker, result, box, seen.time, self.ring).finish(newest, self._deadline)

    def _stop(self, command: Stop) -> None:
        if command.target not in (None, self.tracks.number):
            raise ValueError(f"target {command.target} is not the present one")
        self._cancel("the load was stopped")
        if self.tracks.tracker is not None:
            log.info("target %d stopped", self.tracks.number)
        self._replace(None)
        self._note("stop")
        command.answer()

    def _undo(self, command: Undo) -> None:
        if self._pending is not None:
            self._cancel("the load was undone")
        else:
            self.tracks.undo(self._now)
            self._target_changed()
            self._note_target()
        command.answer(target=self.tracks.number)

    def _seen(self, command: Select | SelectPoint | Correct, newest: Capture) -> Capture:
        return command.seen or self.ring.find(newest, command.time, command.seen_at)

    def _tracker(self, action: str) -> Tracker:
        if self.tracks.tracker is None:
            raise ValueError(f"there is no target to {action}")
        return self.tracks.tracker

    def _replace(self, tracker: Tracker | None) -> None:
        self.tracks.replace(tracker, self._now)
        self._target_changed()

    def _target_changed(self) -> None:
        self._first = None
        if self.checkpoints is not None:
            self.checkpoints.invalidate()

    def _note(self, command: str, **details: object) -> None:
        if self.recorder is not None:
            self.recorder.note({"command": command, **details})

    def _note_target(self) -> None:
        if self.tracks.tracker is None:
            self._note("stop")
        elif self.recorder is not None:
            self.recorder.note_target(self.tracks.tracker)


def _required(capture: Capture | None) -> Capture:
    if capture is None:
        raise ValueError("there is no video to select on")
    return capture
