"""Steers a gimbal, and decides when not to."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Mapping

from pymavlink.dialects.v20 import common as mav

from edge_tld.links.freshness import STEERING_SECONDS
from edge_tld.links.geometry.aim import Aim, Rates, centring_rates
from edge_tld.links.geometry.locator import Locator
from edge_tld.links.geometry.rotations import tilt_and_pan
from edge_tld.links.mavlink.autopilot import AUTOPILOT, Autopilot, Message
from edge_tld.links.mavlink.gimbal_manager import STILL, GimbalManager
from edge_tld.links.mavlink.takeover import RETRACTED, Pointing, Takeover
from edge_tld.links.pacing import Timer
from edge_tld.report import Report
from edge_tld.settings.links import GimbalSettings

log = logging.getLogger(__name__)

_STOPS = 3  # zero rates are repeated, as any one message may be lost
_REPEAT_SECONDS = 0.5
_SMALLEST_CHANGE = 0.02  # of the field of view, each second
_COARSEST_CHANGE = math.radians(0.5)
_STATUS_PATIENCE_SECONDS = 1.0  # for the first one, which may say that it is retracted
_NEW_COMMAND_SECONDS = 0.4  # for whoever took it to say what they want


class Gimbal:
    """ArduPilot holds the last rates for ever, so each spell of steering ends in zero rates, and then in silence.

    Any message of ours also cancels what the pilot has just asked. So one is sent only when the rates have changed,
    and right after a status that shows nobody else at work.
    """

    RATE, SIZE = 20.0, 47
    STREAMS = ((mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS, 2), (mav.MAVLINK_MSG_ID_RC_CHANNELS, 10))

    def __init__(
        self,
        rate: float,
        settings: GimbalSettings,
        locator: Locator,
        autopilot: Autopilot,
        tell_pilot: Callable[[str], None],
    ) -> None:
        self.fault: str | None = None
        self._settings = settings
        self._locator = locator
        self._autopilot = autopilot
        self._tell_pilot = tell_pilot
        self._aim = Aim(settings)
        self._manager = GimbalManager(autopilot)
        self._takeover = Takeover()
        self._timer = Timer(rate)
        self._newest: Report | None = None
        self._fov = 1.0
        self._offered_at = self._status_at = self._seen_at = self._sent_at = -math.inf
        self._listening_since = math.inf
        self._yielded_at: float | None = None
        self._status_is_new = self._is_steering = False
        self._stops_left = 0

    @property
    def owes(self) -> bool:
        is_blind = self._takeover.flags is None and self._newest is not None and self._newest.angles is not None
        return self._stops_left > 0 or is_blind or (self._is_steering and not self._is_wanted(self._offered_at))

    def offer(self, report: Report, now: float) -> None:
        if self._newest is None or report.target != self._newest.target:
            self._seen_at, self._yielded_at = -math.inf, None
            self._takeover.relax()
            self._manager.renew()
        self._newest, self._offered_at = report, now
        if report.angles is None or report.frame_size is None:
            return
        if now - self._seen_at > max(self._settings.coast_seconds, STEERING_SECONDS):
            self._aim.forget()
        self._fov = math.radians(self._locator.lens.horizontal_fov(report.frame_size, report.captured) or 60)
        if report.direction:
            bearing, elevation = map(math.radians, report.direction)
            self._aim.see(bearing, elevation, self._fov, report.captured)
            self._seen_at = now

    def hear_attitude(self, status: Message, now: float) -> None:
        self._status_is_new, self._status_at = True, now
        self._takeover.hear_flags(status.flags, now)
        if pointing := self._pointing(now):
            self._takeover.see(pointing)

    def hear(self, message: Message, parameters: Mapping[str, float], now: float) -> None:
        kind = message.get_msgId() if message.get_srcComponent() == AUTOPILOT else None
        if kind == mav.MAVLINK_MSG_ID_COMMAND_ACK:
            self._manager.hear_acknowledgement(message, now)
        elif kind == mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS:
            self._manager.hear_status(message, now)
            if self._manager.was_taken:
                self._takeover.note("somebody else took control", now, at_once=True)
        elif kind == mav.MAVLINK_MSG_ID_RC_CHANNELS:
            self._takeover.hear_channels(message, parameters, now)

    def take(self, now: float) -> list[Message]:
        if self._autopilot.firmware is None:
            return []
        self._listening_since = min(self._listening_since, now)
        status_is_new, self._status_is_new = self._status_is_new, False
        has_waited = now - self._listening_since > _STATUS_PATIENCE_SECONDS
        is_blind = has_waited and self._takeover.flags is None
        is_overdue = now - self._status_at > _STATUS_PATIENCE_SECONDS
        if not (status_is_new or is_overdue or self._stops_left or self._is_steering):
            return []
        pointing = self._pointing(now)
        self.fault = "the gimbal's attitude is not arriving" if has_waited and pointing is None else None
        if self._takeover.reason:
            return self._yield(self._takeover.reason, now)
        rates = self._rates(pointing, is_blind, now)
        if rates is None:
            return self._stop(now)
        return self._steer(rates, pointing, now) if status_is_new or is_blind else []

    def _pointing(self, now: float) -> Pointing | None:
        rotation, heading = self._locator.pose.rotation(now), self._locator.pose.heading(now)
        return None if rotation is None or heading is None else Pointing(now, *tilt_and_pan(rotation), heading)

    def _is_wanted(self, now: float) -> bool:
        """Whether the video flows, and the target is in it or has only just been hidden."""
        report = self._newest
        if report is None or now - self._offered_at > STEERING_SECONDS or not self._autopilot.is_certain(now):
            return False
        is_hidden = report.state in ("coasting", "lost") and now - self._seen_at < self._settings.coast_seconds
        return report.angles is not None or (is_hidden and self._is_steering)

    def _rates(self, pointing: Pointing | None, is_blind: bool, now: float) -> Rates | None:
        report = self._newest
        if report is None or not self._is_wanted(now):
            return None
        if pointing:
            return self._aim.rates(pointing.tilt, pointing.pan, now)
        if is_blind and report.angles and now - report.captured <= STEERING_SECONDS and not self._autopilot.is_px4:
            right, down = map(math.radians, report.angles)
            return centring_rates(right, down, self._settings)
        return None

    def _steer(self, rates: Rates, pointing: Pointing | None, now: float) -> list[Message]:
        self._takeover.watch(now)
        if self._takeover.is_retracted:
            self._takeover.note(RETRACTED, now, at_once=True)
            return []
        change = math.dist(rates, self._manager.rates)
        is_news = change > min(_SMALLEST_CHANGE * self._fov, _COARSEST_CHANGE) or now - self._sent_at > _REPEAT_SECONDS
        if not (is_news or self._autopilot.is_px4 or pointing is None) or not self._timer.due(now):
            return []
        self._is_steering, self._stops_left, self._sent_at = True, 0, now
        self._takeover.commanded(rates, now)
        return self._manager.claim(now) + self._manager.turn(rates, pointing, now)

    def _stop(self, now: float) -> list[Message]:
        if self._is_steering:
            self._is_steering, self._stops_left = False, _STOPS
            self._timer.expire()
        elif self._manager.was_abandoned and not self._stops_left:
            flags = self._takeover.flags
            if flags is not None and (self._takeover.is_retracted or not flags & mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK):
                return self._manager.release(now)  # somebody has given it other orders since
            self._stops_left = _STOPS
        if not self._stops_left or not self._timer.due(now):
            return []
        self._stops_left -= 1
        self._takeover.commanded(STILL, now)
        return self._manager.turn(STILL, None, now) + ([] if self._stops_left else self._manager.release(now))

    def _yield(self, reason: str, now: float) -> list[Message]:
        """Keeps off until the next selection. Zero rates would override the newcomer, unless ours still hold."""
        if self._yielded_at is None:
            if self._newest and self._newest.state != "idle":
                log.info("leaving the gimbal alone until the next selection: %s", reason)
                self._tell_pilot("gimbal left to you")
            may_have_undone = reason == RETRACTED and (self._is_steering or self._stops_left)
            self._yielded_at, self._is_steering, self._stops_left = now, False, 0
            return (self._manager.retract() if may_have_undone else []) + self._manager.release(now)
        rates = self._manager.rates
        if rates == STILL or now - self._yielded_at < _NEW_COMMAND_SECONDS:
            return []
        if self._takeover.is_turning_at(rates):
            return self._manager.turn(STILL, None, now)
        self._manager.rates = STILL
        return []
