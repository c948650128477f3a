"""What a receiver may be told about a report, by the time that it is sent."""

from __future__ import annotations

import math
from dataclasses import replace

from edge_tld.report import Report, State

STALE_SECONDS = 0.5


def without_position(report: Report, state: State) -> Report:
    return replace(report, state=state, confidence=0.0, box=None, predicted=None)


def with_finite_numbers(report: Report) -> Report:
    """The report, or `lost` in its place if it holds a number that no receiver should act on."""
    if math.isfinite(report.time + report.confidence + sum(report.box or ()) + sum(report.predicted or ())):
        return report
    return replace(without_position(report, "lost"), time=report.time if math.isfinite(report.time) else 0.0)


def as_of(report: Report, now: float) -> Report:
    """The report, or `no-video` in its place once its position is too old to act on."""
    if now - report.captured > STALE_SECONDS and report.state in ("tracking", "coasting"):
        return without_position(report, "no-video")
    return report
