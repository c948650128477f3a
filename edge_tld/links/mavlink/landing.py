"""LANDING_TARGET, for precision landing. It cannot say "lost", so it falls silent."""

from __future__ import annotations

import math

from pymavlink.dialects.v20 import common as mav

from edge_tld.links.freshness import STEERING_SECONDS
from edge_tld.links.geometry.locator import Locator
from edge_tld.links.geometry.pad_range import PadRange
from edge_tld.links.mavlink.autopilot import Autopilot, Message
from edge_tld.links.pacing import Outbox
from edge_tld.report import Report
from edge_tld.settings.links import LandingSettings

# The box's side, over the picture's shorter one. Past the first the pad's edges are out of sight, the box's middle
# wanders, and the autopilot would take that for the pad's speed. It lands better on the estimate that it has.
_TOO_NEAR, _CLEAR_AGAIN = 1.2, 0.6


class Landing:
    RATE, SIZE = 20.0, 42
    fault = None

    def __init__(self, rate: float, settings: LandingSettings, locator: Locator, autopilot: Autopilot) -> None:
        assert settings.mounting
        self._outbox = Outbox(rate)
        self._mounting = settings.mounting
        self._range = PadRange(settings.pad_size, locator) if settings.pad_size else None
        self._autopilot = autopilot
        self._too_near_to: int | None = None  # a target's number

    @property
    def owes(self) -> bool:
        return self._outbox.waiting is not None

    def offer(self, report: Report, now: float) -> None:
        self._outbox.offer(report, now)

    def take(self, now: float) -> list[Message]:
        report = self._outbox.take()
        if report is None or report.angles is None or now - report.captured > STEERING_SECONDS:
            return []
        if self._is_too_near(report):
            return []
        x, y = map(math.radians, report.angles)
        turned = {"top-forward": (x, y), "top-right": (-y, x), "top-back": (-x, -y), "top-left": (y, -x)}
        right, back = turned[self._mounting]
        if self._autopilot.is_px4:  # which reads these two fields as tangents
            right, back = math.tan(right), math.tan(back)
        distance = self._range.distance(report) if self._range else 0.0
        captured_us = round(report.captured * 1e6)
        return [mav.MAVLink_landing_target_message(captured_us, 0, mav.MAV_FRAME_BODY_FRD, right, back, distance, 0, 0)]

    def _is_too_near(self, report: Report) -> bool:
        assert report.box
        assert report.frame_size
        side = math.sqrt(report.box.w * report.box.h) / min(report.frame_size)
        is_too_near = side > (_CLEAR_AGAIN if self._too_near_to == report.target else _TOO_NEAR)
        self._too_near_to = report.target if is_too_near else None
        return is_too_near
