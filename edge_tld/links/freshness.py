"""What a receiver may be told about a report, by the time that it is sent."""

from __future__ import annotations

import math
from dataclasses import replace

from edge_tld.report import Report, State

STALE_SECONDS = 0.5
STEERING_SECONDS = 0.3  # the oldest box to steer by: a control loop that is fed later oscillates


def without_position(report: Report, state: State, reason: str | None = None) -> Report:
    identity = report.run, report.seq, report.time, report.captured, report.target
    return Report(*identity, state, frame_size=report.frame_size, reason=reason, attitude=report.attitude)


def with_finite_numbers(report: Report) -> Report:
    """The report, or `lost` in its place if it holds a number that no receiver should act on."""
    lists = report.box, report.predicted, report.angles, report.direction, report.position, report.velocity
    if math.isfinite(report.time + report.confidence + sum(map(sum, filter(None, lists)))):
        return report
    return replace(without_position(report, "lost", "invalid"), time=report.time if math.isfinite(report.time) else 0.0)


def as_of(report: Report, now: float) -> Report:
    """The report as a live receiver, which may steer by it, should have it: with a box only if that can be trusted."""
    if now - report.captured > STALE_SECONDS and report.state in ("tracking", "coasting"):
        return without_position(report, "no-video", "stale")
    if report.state == "tracking" and not report.held:
        return replace(without_position(report, "coasting", "confirming"), predicted=report.box)
    return report
