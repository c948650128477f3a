"""How the loop has been doing lately."""

from __future__ import annotations

import statistics
import time
from collections import deque
from typing import Any, NamedTuple

from edge_tld.report import Report

RECENT_FRAMES = 300
_RATE_SECONDS = 2.0


class _Timing(NamedTuple):
    sent: float
    tracker: float
    latency: float


class Meter:
    """The loop records; any thread may read."""

    def __init__(self) -> None:
        self.latest: Report | None = None
        self.frames = 0
        self.tracked_frames = 0
        self.tracker_seconds = 0.0
        self._recent: deque[_Timing] = deque(maxlen=RECENT_FRAMES)

    def record(self, report: Report, tracker_seconds: float, sent: float) -> None:
        self.latest = report
        if report.state != "no-video":
            self.frames += 1
            self.tracked_frames += report.state == "tracking"
            self.tracker_seconds += tracker_seconds
            self._recent.append(_Timing(sent, tracker_seconds, sent - report.captured))

    def figures(self) -> dict[str, Any]:
        recent, now = self._recent.copy(), time.monotonic()
        times = [timing.sent for timing in recent if now - timing.sent < _RATE_SECONDS]
        return {
            "frames": self.frames,
            "fps": round((len(times) - 1) / (times[-1] - times[0]), 1) if len(times) > 1 else 0.0,
            "latency_ms": _spread([timing.latency for timing in recent]),
            "tracker_ms": _spread([timing.tracker for timing in recent]),
            "added_ms": _spread([timing.latency - timing.tracker for timing in recent]),
        }


def _spread(seconds: list[float]) -> dict[str, float] | None:
    if not seconds:
        return None
    ordered = sorted(seconds)
    figures = {"median": statistics.median(ordered), "p99": ordered[len(ordered) * 99 // 100], "worst": ordered[-1]}
    return {name: round(1000 * value, 3) for name, value in figures.items()}
