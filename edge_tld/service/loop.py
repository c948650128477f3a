"""Source, tracker, report, links: one pass for each frame, with commands applied in between."""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Callable, Sequence

import numpy as np

from edge_tld.links.base import Link
from edge_tld.report import Report, State
from edge_tld.service.control.dispatcher import Dispatcher
from edge_tld.service.meter import Meter
from edge_tld.service.outputs import FrameSink
from edge_tld.sources.base import Capture, CutShortError, Source
from edge_tld.tracking.result import Result

NO_VIDEO_AFTER_SECONDS = 0.4  # longer than the frame period of the slowest camera
NO_VIDEO_PERIOD_SECONDS = 0.2
_READ_SECONDS = 0.05


class Loop:
    """Owns none of its parts: whoever opens them closes them."""

    def __init__(
        self,
        source: Source,
        dispatcher: Dispatcher,
        links: Sequence[Link],
        *,
        sinks: Sequence[FrameSink] = (),
        meter: Meter | None = None,
        marks_gaps: bool = False,
    ) -> None:
        """`marks_gaps` is for a recorded flight, in which any other pause was a picture that kept repeating."""
        self._source = source
        self._dispatcher = dispatcher
        self._tracks = dispatcher.tracks
        self._links = links
        self._sinks = sinks
        self._meter = meter or Meter()
        self._marks_gaps = marks_gaps
        self._last_time = math.inf
        self._run = 1 + secrets.randbelow(2**31 - 1)
        self._seq = 0
        self._frame_size: tuple[int, int] | None = None
        self._last_frame_at = -math.inf
        self._last_step_at = self._no_video_due = time.monotonic()
        self._clock_offset = 0.0  # from monotonic seconds to the position in a file

    def run(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Until a file ends or `should_stop` says so."""
        reached_end = False
        try:
            while not should_stop():
                self._step(self._source.read(_READ_SECONDS))
        except EOFError:
            reached_end = True
        except CutShortError:
            reached_end = True
            raise
        finally:
            if self._seq and not reached_end:  # a file has exactly one report for each frame
                self._send(self._report("idle", None))

    def _step(self, capture: Capture | None) -> None:
        started, dispatcher, tracks = time.monotonic(), self._dispatcher, self._tracks
        if capture is None and not self._no_video_is_due(started):
            return
        shown = capture or self._source.still  # a picture that repeats can be selected on, but is no evidence
        if shown is not None:
            self._frame_size = shown.frame.size
        if capture is not None:
            self._last_frame_at, motion = started, self._camera_motion(capture)
            result = self._follow(capture, motion, started if self._source.live else capture.time)
        else:
            if shown is not None:
                tracks.excuse(started - self._last_step_at)
            dispatcher.take_turn(shown, started, live=True)
            motion = result = None
        self._last_step_at, tracked = started, time.monotonic()
        report = self._report(result.state if result else "idle" if capture else "no-video", capture, result)
        self._send(report)

        self._meter.record(report, tracked - started, time.monotonic())
        if capture is not None:
            dispatcher.ring.keep(capture)
        for sink in self._sinks:
            sink.show(shown.frame if shown else None, report)
        if dispatcher.recorder is not None:
            dispatcher.recorder.add(capture, report, tracks.tracker, motion)
        if dispatcher.checkpoints is not None:
            dispatcher.checkpoints.tick(tracks.tracker, tracks.last_seen)

    def _camera_motion(self, capture: Capture) -> np.ndarray | None:
        motion = self._dispatcher.locator.camera_motion(capture.captured, capture.frame.size)
        return motion if capture.camera_motion is None else capture.camera_motion

    def _follow(self, capture: Capture, motion: np.ndarray | None, now: float) -> Result | None:
        tracks, number = self._tracks, self._tracks.number
        if capture.after_gap:
            tracks.forget_position()
            self._dispatcher.ring.clear()
        elif self._marks_gaps and now - self._last_time > NO_VIDEO_AFTER_SECONDS:
            tracks.excuse(now - self._last_time)
        self._last_time = now
        result = self._dispatcher.take_turn(capture, now, self._source.live)
        if result is None and tracks.tracker is not None:
            saw_last_frame = tracks.number == number
            result = tracks.tracker.update(capture.frame, capture.time, motion if saw_last_frame else None)
        if result is not None:
            tracks.observe(result, now)
        return result

    def _no_video_is_due(self, now: float) -> bool:
        is_late = self._source.fault is not None or now - self._last_frame_at >= NO_VIDEO_AFTER_SECONDS
        if not is_late or now < self._no_video_due:
            return False
        self._no_video_due = max(self._no_video_due + NO_VIDEO_PERIOD_SECONDS, now + NO_VIDEO_PERIOD_SECONDS * 0.75)
        return True

    def _report(self, state: State, capture: Capture | None, result: Result | None = None) -> Report:
        now, tracks = time.monotonic(), self._tracks
        if capture is not None:
            position, captured = capture.time, capture.captured
        else:
            position, captured = self._clock_offset + now, now
        self._clock_offset = position - captured
        self._seq += 1
        report = Report(
            run=self._run,
            seq=self._seq - 1,
            time=position,
            captured=captured,
            target=tracks.number,
            state=state,
            confidence=result.confidence if result else 0.0,
            box=result.box if result else None,
            predicted=result.predicted if result else None,
            frame_size=self._frame_size,
            reason=result.reason if result else "no-video" if state == "no-video" and tracks.tracker else None,
            held=tracks.held,
        )
        return self._dispatcher.locator.locate(report)

    def _send(self, report: Report) -> None:
        for link in self._links:
            link.send(report)
