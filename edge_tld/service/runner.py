"""`edge-tld run`: builds the loop's parts from a configuration, runs it, and takes them down.

Each optional part is imported only when it is used, to save memory.
"""

from __future__ import annotations

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from edge_tld.commands import Answer, Select, SelectPoint
from edge_tld.links.base import Link, StreamAnnouncement
from edge_tld.links.geometry.locator import Locator
from edge_tld.links.opening import open_links
from edge_tld.service import places
from edge_tld.service.control import saved_targets
from edge_tld.service.control.command_queue import CommandQueue
from edge_tld.service.control.dispatcher import BoxRefusedError, Dispatcher
from edge_tld.service.control.frame_ring import FrameRing
from edge_tld.service.control.server import ControlServer
from edge_tld.service.control.track_manager import TrackManager
from edge_tld.service.logs import is_journal
from edge_tld.service.loop import Loop
from edge_tld.service.meter import Meter
from edge_tld.service.outputs import FrameSink, Output, ProgressBar, close_all, have_all_ended
from edge_tld.service.process import favour_the_loop
from edge_tld.service.recovery.checkpoints import Checkpoints
from edge_tld.service.recovery.crash_record import CrashRecordFile
from edge_tld.service.recovery.systemd import Notifier
from edge_tld.service.status import Status
from edge_tld.service.warm_up import fill_cache
from edge_tld.settings.config import Config, ConfigError
from edge_tld.sources.base import CutShortError, Source, SourceError
from edge_tld.sources.names import is_played_back, is_recording
from edge_tld.sources.opening import open_source

if TYPE_CHECKING:
    from edge_tld.service.video.recorder import Recorder
    from edge_tld.service.web.page import WebPage
    from edge_tld.service.web.picking import Picker
    from edge_tld.tracker import Tracker

log = logging.getLogger(__name__)

_RING_MARGIN_SECONDS = 0.3


class OutputError(Exception):
    """The run went on, but an output did not get all of it."""


def run(
    config: Config,
    should_stop: Callable[[], bool],
    render: Path | None = None,
    *,
    pick: bool = False,
    source: Source | None = None,
    commands: CommandQueue | None = None,
    sinks: Sequence[FrameSink] = (),
) -> None:
    """Raises ConfigError for what cannot work as configured, SourceError for a damaged file, and OutputError.

    A caller that brings its own `source` also closes it, marks its gaps, and selects through `commands`.
    """
    _refuse_contradictions(config, pick)
    notifier = Notifier()
    with ExitStack() as stack:
        with notifier.starting():
            service = _Service(config, source, commands or CommandQueue(), stack)
            service.open_outputs(render)
            if not (service.source.live or source or pick or config.box or config.point or config.target):
                raise ConfigError(
                    "a recording needs a target: choose one in a browser with --pick, or give --point X,Y "
                    "or --box X,Y,W,H (with --start SECONDS if it shows up later), or --target NAME"
                )
            fill_cache(config.tracker, should_stop)
            if should_stop() or (pick and not service.pick(should_stop)):
                return
            loop = service.assemble([*sinks, notifier])
        favour_the_loop()
        notifier.send("READY=1")
        service.run(loop, should_stop)
        notifier.send("STOPPING=1")
    failed = [health for output in service.outputs if (health := output.health()).ended == "failed"]
    if failed and not (service.source.live and should_stop()):
        raise OutputError("; ".join(f"{health.name} is incomplete: {health.fault}" for health in failed))


def _refuse_contradictions(config: Config, pick: bool) -> None:
    if config.moves_vehicle and not config.simulation and is_played_back(config.source):
        raise ConfigError(
            "landing, gimbal and follow would steer by a recording or the demo, not by what the vehicle sees: "
            "turn them off, or if the vehicle is not real, put `simulation = true` at the top of the configuration"
        )
    if pick and not is_recording(config.source):
        raise ConfigError("--pick needs --source to name a video or a folder of images: for a camera, enable [web]")
    if pick and (config.box or config.point or config.target):
        raise ConfigError("--pick chooses the target, so leave out --box, --point and --target")


@contextmanager
def _as_config_error(kind: type[Exception]) -> Iterator[None]:
    """Only for a call that documents `kind` as the user's fault, so that a bug keeps its traceback."""
    try:
        yield
    except kind as error:
        raise ConfigError(str(error)) from error


class _Service:
    def __init__(self, config: Config, source: Source | None, commands: CommandQueue, stack: ExitStack) -> None:
        self.outputs: list[Output] = []
        self._config = config
        self._commands = commands
        self._stack = stack
        self._open_source = stack.enter_context(ExitStack())
        self.source = source or self._reopen_source()
        self._is_callers_source = source is not None
        self._links: list[Link] = []
        self._sinks: list[FrameSink] = []
        self._locator = Locator(config)
        self._meter = Meter()
        self._recorder: Recorder | None = None
        self._picker: Picker | None = None
        self._page: WebPage | Picker | None = None
        # A recording takes no part in the runtime directory, so it can never get in a service's way.
        self._crash_record = self._claim_runtime_directory() if self.source.live else None
        self._checkpoints: Checkpoints | None = None

    def open_outputs(self, render: Path | None) -> None:
        config = self._config
        self._stack.callback(close_all, self.outputs)
        if render is not None:
            from edge_tld.service.video.render import RenderedVideo

            video = RenderedVideo(render, self.source)
            self.outputs.append(video)
            self._sinks.append(video)
        if config.record.enabled:
            from edge_tld.service.video.recorder import Recorder

            self._recorder = Recorder(config, self.source)
            self.outputs.append(self._recorder)
        stream = self._open_video_stream() if config.video.enabled else None
        # Standard output is the default, except where it would put every frame in the journal.
        is_silent = "outputs" not in config.model_fields_set and is_journal(sys.stdout)
        self._links = open_links(
            () if is_silent else config.outputs,
            config,
            self._commands.submit,
            live=self.source.live,
            video=stream,
            locator=self._locator,
            recorder=self._recorder,
        )
        self.outputs[:0] = self._links

    def pick(self, should_stop: Callable[[], bool]) -> bool:
        """Whether somebody chose a target."""
        from edge_tld.service.web.picking import Picker

        self._picker = self._stack.enter_context(closing(Picker(self._config)))
        if (choice := self._picker.choose(should_stop)) is None:
            return False
        self._config = self._config.model_copy(update={"start": choice.start, "point": choice.point, "box": choice.box})
        self.source = self._reopen_source()
        return True

    def assemble(self, last_sinks: Sequence[FrameSink]) -> Loop:
        from edge_tld.tracker import Tracker, warm_up

        config, source = self._config, self.source
        warm_up(config.tracker)
        if self._crash_record is not None:
            checkpoints = Checkpoints(self._crash_record, config, places.is_supervised())
            self._checkpoints = self._stack.enter_context(closing(checkpoints))
        tracks, first = TrackManager(lambda: Tracker(config.tracker), config.give_up_seconds), self._first_selection()
        if (known := self._known_target()) is not None:
            tracks.adopt(known, self._checkpoints.last_seen if self._checkpoints else None)
            if self._recorder is not None:
                self._recorder.note_target(known)
        elif first is None and source.live:
            log.info("no target yet: choose one with `edge-tld select`")
        self._check_switch_target()

        dispatcher = Dispatcher(
            tracks,
            self._commands,
            first=first,
            ring=self._ring(),
            tap_size=config.selection.tap_size,
            store=saved_targets.TargetStore(config.tracker),
            locator=self._locator,
            checkpoints=self._checkpoints,
            recorder=self._recorder,
        )
        status = Status(source, self._meter, self.outputs, dispatcher, config.preset)
        prints_reports = any(spec.transport == "stdout" for spec in config.outputs) and os.isatty(1)
        if not source.live and os.isatty(2) and not prints_reports:
            self._sinks.append(self._stack.enter_context(closing(ProgressBar(source.frame_count))))
        self._open_page(status)
        self._open_control_socket(status)
        self._stack.callback(dispatcher.close)  # which answers all who wait, while they can still hear it
        sinks = [*self._sinks, *last_sinks]
        return Loop(source, dispatcher, self._links, sinks=sinks, meter=self._meter, marks_gaps=self._is_callers_source)

    def run(self, loop: Loop, should_stop: Callable[[], bool]) -> None:
        started, meter = time.monotonic(), self._meter
        bystanders = self._recorder, None if self.source.live else self._page  # no reason to go on
        receivers = [output for output in self.outputs if output not in bystanders]
        try:
            with _as_config_error(BoxRefusedError):
                loop.run(lambda: should_stop() or have_all_ended(receivers))
        except CutShortError:
            self._finish()  # or the next run would take this for a crash, and resume its target
            raise
        self._finish()
        if not self.source.live and not have_all_ended(receivers):
            seconds = time.monotonic() - started
            log.info("%d frames in %.1f s, tracking in %d", meter.frames, seconds, meter.tracked_frames)

    def _finish(self) -> None:
        if self._checkpoints is not None:
            self._checkpoints.finish()

    def _reopen_source(self) -> Source:
        config = self._config
        self._open_source.close()
        with _as_config_error(SourceError):
            source = open_source(config.source, config.camera, config.realtime, config.start)
        return self._open_source.enter_context(closing(source))

    def _claim_runtime_directory(self) -> CrashRecordFile | None:
        directory = places.runtime_directory()
        try:
            return self._stack.enter_context(closing(CrashRecordFile(directory)))
        except OSError as error:
            cause = "another run is using it" if isinstance(error, BlockingIOError) else error
            if places.is_supervised():  # without the record, each restart would apply the configured box again
                raise ConfigError(f"cannot use {directory}: {cause}") from error
            log.warning("no control socket in %s (%s): set EDGE_TLD_RUNTIME_DIR to another folder", directory, cause)
            return None

    def _first_selection(self) -> Select | SelectPoint | None:
        box, point = self._config.box, self._config.point
        if self._checkpoints is not None and self._checkpoints.box_is_spent:
            return None
        return Select(box) if box else SelectPoint(*point, fractions=False) if point else None

    def _known_target(self) -> Tracker | None:
        """The target of a run that crashed, or else the one that the configuration names."""
        config = self._config
        if self._checkpoints is not None and (resumed := self._checkpoints.resume()) is not None:
            log.info("searching again for the target of the run that crashed")
            return resumed
        name = self._checkpoints.target if self._checkpoints else config.target
        if name is None:
            return None
        with _as_config_error(saved_targets.TargetError):
            tracker = saved_targets.open_target(saved_targets.as_typed_here(name), config.tracker)
        if "preset" in config.model_fields_set and tracker.config.name != config.preset:
            raise ConfigError(
                f"{name} was saved with the preset {tracker.config.name}, and cannot run with {config.preset}: "
                "leave the preset out, or select and save the target again"
            )
        log.info("searching for %s", name)
        return tracker

    def _check_switch_target(self) -> None:
        if (name := self._config.mavlink.rc_target) is not None:
            try:
                saved_targets.find(name)
            except saved_targets.TargetError as error:  # it may yet be saved before the flight
                log.warning("mavlink.rc_target: %s", error)

    def _ring(self) -> FrameRing:
        config = self._config
        seconds = config.selection.history_seconds
        if any(spec.format == "mavlink" and spec.commands for spec in config.outputs):
            seconds = max(seconds, config.mavlink.video_delay + _RING_MARGIN_SECONDS)
        # On a recording that runs as fast as it can, only a page that is watched has time to select.
        always = self.source.live or self._is_callers_source
        return FrameRing(seconds, lambda: self._page is not None and self._page.watched, always)

    def _open_video_stream(self) -> StreamAnnouncement:
        """Returns what MAVLink should announce about it."""
        from edge_tld.service.video.stream import RtpSender

        settings = self._config.video
        stream = RtpSender(settings)
        self.outputs.append(stream)
        self._sinks.append(stream)
        return StreamAnnouncement(
            settings.port, settings.fps, settings.bitrate_kbps * 1000, settings.size, settings.overlay
        )

    def _open_page(self, status: Status) -> None:
        if self._picker is not None:
            self._page = self._picker.follow(self._commands.submit, status.read)
        elif self._config.web.enabled:
            from edge_tld.service.web.page import WebPage

            self._page = WebPage(self._config.web, self._commands.submit, status.read)
        if self._page is not None:
            self.outputs.append(self._page)
            self._sinks.append(self._page)

    def _open_control_socket(self, status: Status) -> None:
        def status_with_secrets() -> Answer:
            return {**status.read(), "page": self._page.links if self._page else []}

        if self._crash_record is None:
            return
        path = self._crash_record.directory / places.SOCKET_NAME
        try:
            self._stack.enter_context(closing(ControlServer(path, self._commands.submit, status_with_secrets)))
        except OSError as error:
            log.warning("no control socket at %s: %s", path, error)
            return
        first = next((other for other in places.control_sockets() if os.access(other, os.F_OK)), path)
        if first != path:
            log.warning(
                "commands go to the service at %s: for this run, set EDGE_TLD_RUNTIME_DIR=%s", first, path.parent
            )
