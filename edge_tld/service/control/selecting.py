"""From a point or a box on a recent frame to a tracker that has caught up with the newest."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING

from edge_tld.commands import Correct, Select, SelectPoint
from edge_tld.service.control.frame_ring import FrameRing
from edge_tld.service.control.track_manager import LONGEST_HOLE_SECONDS
from edge_tld.sources.base import Capture
from edge_tld.tracking.box import Box
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.result import Result

if TYPE_CHECKING:
    from edge_tld.tracker import Tracker

_LEAST_TAP_PIXELS = 16
_LONGEST_SKIP_SECONDS = 0.05  # every other frame, at 30 a second
_LEAST_STEPS = 2  # in one turn, so that even the slowest board gains on its camera


def box_of(command: Select | SelectPoint | Correct, frame: Frame, tap_size: float | None = None) -> Box:
    """In pixels. A point or a rough box is fitted to the object; any other box stays as it is."""
    from edge_tld import fit_box

    width, height = frame.size
    across, down = frame.size if command.fractions else (1, 1)
    if isinstance(command, SelectPoint):
        x, y = command.x * across, command.y * down
        if not (0 <= x <= width and 0 <= y <= height):
            raise ValueError(f"the point ({x:.0f}, {y:.0f}) lies outside the {width}x{height} frame")
        if tap_size is None:
            return fit_box(frame, (min(x, width - 0.5), min(y, height - 0.5)))
        side = max(tap_size * width, _LEAST_TAP_PIXELS)
        return fit_box(frame, Box.around(x, y, side, side))
    x, y, w, h = command.box
    box = Box(x * across, y * down, w * across, h * down)
    return fit_box(frame, box) if command.fit else box


class CatchUp:
    """Takes a tracker from the frame that it has just seen through the later ones, skipping some if time is short."""

    def __init__(self, tracker: Tracker, result: Result, box: Box, seen_time: float, ring: FrameRing) -> None:
        self.tracker = tracker
        self.box = box  # as it was placed
        self.seen_time = self._time = seen_time
        self._result = result
        self._ring = ring
        self._step_seconds = 0.0
        self._least_steps = 0  # starting the tracker may have used up the first turn

    def advance(self, newest: Capture, deadline: float) -> Result | None:
        """The newest frame's result, or None if that needs another turn."""
        least_steps, self._least_steps = self._least_steps, _LEAST_STEPS
        return self._run(newest, deadline, _LONGEST_SKIP_SECONDS, least_steps)

    def finish(self, newest: Capture, deadline: float) -> Result | None:
        """For a tracker whose report is waiting: it skips as many frames as it must."""
        return self._run(newest, deadline, math.inf, math.inf)

    def _run(self, newest: Capture, deadline: float, longest_skip: float, least_steps: float) -> Result | None:
        steps = 0
        while self._time < newest.time:
            started = time.monotonic()
            if started > deadline and steps >= least_steps:
                return None
            affordable = max((deadline - started) / max(self._step_seconds, 1e-6), 1)
            skip = min((newest.time - self._time) / affordable, longest_skip)
            following = self._ring.after(self._time + skip, newest)
            if following.time - self._time - skip > LONGEST_HOLE_SECONDS:
                self.tracker.forget_position()
            self._result = self.tracker.update(following.frame, timestamp=following.time)
            self._time, self._step_seconds, steps = following.time, time.monotonic() - started, steps + 1
        return self._result
