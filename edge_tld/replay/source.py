"""A flight as a source, which also gives each command again on the frame that it was applied on."""

from __future__ import annotations

import bisect
import dataclasses
import time
from collections import Counter, deque
from pathlib import Path

import numpy as np

from edge_tld.commands import Command, Correct, Load, Select, Stop, Submit
from edge_tld.replay.flight import CommandLine, Flight, FrameLine, LoadLine, PlacementLine
from edge_tld.sources.base import Capture, copy_of
from edge_tld.sources.video_file import VideoFile
from edge_tld.tracking.box import Box
from edge_tld.tracking.frame import Frame


class FlightSource:
    """`targets` is the folder from which the flight's targets are loaded."""

    live = False
    fault = still = None

    def __init__(self, flight: Flight, targets: Path, submit: Submit) -> None:
        self._targets = targets
        self._submit = submit
        self._video = VideoFile(flight.video)
        self._times = [line.time for line in flight.frames if not line.skipped]
        self._format = next((line.format for line in flight.frames if line.format), None)
        self._lines = iter(flight.frames)
        self._commands = deque(flight.commands)
        # A selection may name a frame from seconds before, so each such frame is kept until it has been used.
        self._uses = Counter(self._time_named_by(line) for line in self._commands if isinstance(line, PlacementLine))
        self._kept: dict[float, Capture] = {}
        self.line: FrameLine = flight.frames[0]  # of the frame that was read last
        self.frame_count = len(self._times)
        self.frame_rate = self._video.frame_rate
        self.dropped = 0

    def read(self, timeout: float) -> Capture:
        capture = self._next_capture()
        if self._uses[capture.time]:
            self._kept[capture.time] = dataclasses.replace(capture, frame=copy_of(capture.frame))
        if self._commands and self._commands[0].seq <= self.line.seq:  # the loop takes one for each frame
            self._submit(self._command(self._commands.popleft()))
        return capture

    def close(self) -> None:
        self._video.close()

    def _next_capture(self) -> Capture:
        after_gap, dropped = False, self.dropped
        for self.line in self._lines:  # noqa: B020 (it is the attribute that is set)
            after_gap |= self.line.after_gap
            if not self.line.skipped:
                self._video.step()
                if (frame := self._video.decode()) is not None:
                    is_known = self.line.camera_motion is not None and self.dropped == dropped
                    motion = np.array(self.line.camera_motion) if is_known else None
                    return Capture(self._as_in_flight(frame), self.line.time, time.monotonic(), after_gap, motion)
            self.dropped += 1
        raise EOFError

    def _as_in_flight(self, frame: Frame) -> Frame:
        """The tracker does not read every format alike."""
        if frame.format == self._format or self._format not in ("bgr", "grey"):
            return frame
        picture = frame.to_bgr()
        return Frame(picture if self._format == "bgr" else np.ascontiguousarray(picture[..., 1]))

    def _time_named_by(self, line: PlacementLine) -> float:
        """Its own frame's, or if that is not in the video, the one before."""
        return self._times[max(bisect.bisect_right(self._times, line.time) - 1, 0)]

    def _command(self, line: CommandLine) -> Command:
        if isinstance(line, LoadLine):
            return Load(str(self._targets / line.name))
        if not isinstance(line, PlacementLine):
            return Stop()
        named = self._time_named_by(line)
        self._uses[named] -= 1
        seen = self._kept.get(named) if self._uses[named] else self._kept.pop(named, None)
        return (Select if line.command == "select" else Correct)(Box(*line.box), seen=seen)
