"""One trial, in a process of its own: the service's loop follows a target, and then searches for one in vain."""

from __future__ import annotations

import socket
import time
from array import array
from collections.abc import Callable
from contextlib import ExitStack, closing

import numpy as np

from edge_tld.commands import Select
from edge_tld.links.base import Link, LinkHealth
from edge_tld.links.opening import open_links
from edge_tld.profiling.feed import Feed, absent_target
from edge_tld.profiling.plan import ROW, Samples, Trial
from edge_tld.profiling.stages import TimedTracker
from edge_tld.report import Report
from edge_tld.service.control.dispatcher import Dispatcher
from edge_tld.service.control.track_manager import TrackManager
from edge_tld.service.loop import Loop
from edge_tld.service.meter import Meter
from edge_tld.service.process import favour_the_loop
from edge_tld.settings.link_spec import parse_link
from edge_tld.settings.links import LinkSettings
from edge_tld.sources.base import SourceError

FOLLOWING_SHARE = 2 / 3  # of the trial's time


def run_trial(trial: Trial, on_first_report: Callable[[], None]) -> Samples:
    """Raises SourceError, or BoxRefusedError."""
    with ExitStack() as stack:
        feed = stack.enter_context(closing(Feed(trial)))
        tracker, searcher = TimedTracker(trial.tracker), TimedTracker(trial.tracker)
        link = stack.enter_context(closing(_LoopbackLink()))
        stopwatch, tracks = _Stopwatch(tracker, link), TrackManager(lambda: tracker)
        favour_the_loop()
        box, first = trial.box or feed.usual_box(), feed.peek()
        loop = Loop(feed, Dispatcher(tracks, first=Select(box)), [link], meter=stopwatch)
        loop.run(lambda: stopwatch.frames == 1)
        on_first_report()
        selection_seconds = stopwatch.tracker_seconds

        searcher.init(*absent_target(first, box))
        loop.run(lambda: stopwatch.frames == 2)  # a camera's frame has been kept waiting, so it is not recorded
        spent = _run_for(FOLLOWING_SHARE * trial.seconds, loop, feed, stopwatch)

        feed.rewind()
        tracks.adopt(searcher)
        stopwatch.keep_searching(searcher)
        spent += _run_for((1 - FOLLOWING_SHARE) * trial.seconds, loop, feed, stopwatch)

    rows = np.frombuffer(stopwatch.times, ROW)
    if not len(rows):
        raise SourceError("no frames came in time to be measured: give it more --seconds")
    seconds, cpu_seconds, dropped = spent.tolist()
    camera_fps = (len(rows) + dropped) / seconds if feed.live else None
    return Samples(
        rows,
        first.size,
        first.format,
        selection_seconds,
        tracker.nbytes,
        camera_fps,
        int(dropped),
        seconds,
        cpu_seconds,
    )


def _run_for(seconds: float, loop: Loop, feed: Feed, stopwatch: _Stopwatch) -> np.ndarray:
    """Record until the time is up or a file ends. Returns the seconds, processor seconds and dropped frames."""

    def counters() -> np.ndarray:
        return np.array([time.monotonic(), feed.cpu_seconds(), feed.dropped])

    before, deadline = counters(), time.monotonic() + seconds
    stopwatch.recording = True
    loop.run(lambda: time.monotonic() > deadline)
    stopwatch.recording = False
    return counters() - before


class _LoopbackLink:
    """JSON over UDP to a socket of our own, which nobody reads."""

    def __init__(self) -> None:
        self._receiver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._receiver.bind(("127.0.0.1", 0))
        spec = parse_link(f"udp://127.0.0.1:{self._receiver.getsockname()[1]}?commands=off")
        self._link: Link = open_links([spec], LinkSettings(), lambda _: None, live=True)[0]
        self.sending_from = 0.0

    def send(self, report: Report) -> None:
        self.sending_from = time.monotonic()
        self._link.send(report)

    def health(self) -> LinkHealth:
        return self._link.health()

    def close(self) -> None:
        self._link.close()
        self._receiver.close()


class _Stopwatch(Meter):
    """Keeps every frame's times, where the service's meter keeps only the latest."""

    def __init__(self, tracker: TimedTracker, link: _LoopbackLink) -> None:
        super().__init__()
        self.times = array("f")
        self.recording = False
        self._tracker, self._link = tracker, link
        self._was_tracking, self._must_search = True, False

    def keep_searching(self, tracker: TimedTracker) -> None:
        """From now on, whatever this tracker finds is taken away from it again."""
        self._tracker, self._must_search, self._was_tracking = tracker, True, False
        tracker.take_stage_seconds()
        tracker.forget_position()

    def record(self, report: Report, tracker_seconds: float, sent: float) -> None:
        super().record(report, tracker_seconds, sent)
        stages, is_tracking = self._tracker.take_stage_seconds(), report.state == "tracking"
        if self.recording and report.state != "no-video":
            searched = not (is_tracking and self._was_tracking)  # the frame that finds the target has searched too
            latency, send = sent - report.captured, sent - self._link.sending_from
            self.times.extend((searched, latency, tracker_seconds, send, *stages))
        self._was_tracking = is_tracking
        if is_tracking and self._must_search:
            self.keep_searching(self._tracker)
