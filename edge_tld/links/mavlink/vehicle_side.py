"""The side of the first MAVLink link that faces the vehicle: what its autopilot says, and what it is steered by."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from pymavlink.dialects.v20 import common as mav

from edge_tld.commands import Answer, Load, SelectPoint, Stop
from edge_tld.links.freshness import without_position
from edge_tld.links.mavlink import survey, telemetry
from edge_tld.links.mavlink.autopilot import AUTOPILOT, Message
from edge_tld.links.mavlink.camera import Payload
from edge_tld.links.mavlink.follow import Follow
from edge_tld.links.mavlink.gimbal import Gimbal
from edge_tld.links.mavlink.landing import Landing
from edge_tld.links.mavlink.rc_switch import Action, RcSwitch
from edge_tld.links.mavlink.streams import StreamRequests
from edge_tld.links.pacing import CommandLimit
from edge_tld.report import Report
from edge_tld.settings.links import LinkSettings

_SILENT_SECONDS = 5.0


class Steering(Protocol):
    """Each kind also states its RATE, in messages a second on a link that has room, and its SIZE in bytes."""

    @property
    def owes(self) -> bool: ...

    @property
    def fault(self) -> str | None: ...

    def offer(self, report: Report, now: float) -> None:
        """The report has a box only if it is fresh, the track has held, and the autopilot is certain."""

    def take(self, now: float) -> list[Message]: ...


def steering_load(settings: LinkSettings) -> float:
    """Bytes a second, on a link that has room."""
    gimbal, landing, follow = settings.gimbal.enabled, settings.landing.enabled, settings.follow.enabled
    return (
        gimbal * Gimbal.RATE * Gimbal.SIZE + landing * Landing.RATE * Landing.SIZE + follow * Follow.RATE * Follow.SIZE
    )


class VehicleSide:
    """`share` is how much of their usual rates the steering outputs get, and `capacity` is in bytes a second."""

    def __init__(
        self, payload: Payload, share: float, capacity: float, commands: CommandLimit, tell_pilot: Callable[[str], None]
    ) -> None:
        settings, locator, autopilot = payload.settings, payload.locator, payload.autopilot
        self._autopilot = autopilot
        self._commands = commands
        self._tell_pilot = tell_pilot
        self._rc_target = settings.mavlink.rc_target
        self._telemetry = telemetry.Telemetry(settings, locator, autopilot)
        self.survey = survey.Survey(settings, autopilot)
        self._switch = RcSwitch(settings.mavlink.rc_channel) if settings.mavlink.rc_channel else None
        self._gimbal: Gimbal | None = None
        self._outputs: list[Steering] = []
        if settings.gimbal.enabled:
            self._gimbal = Gimbal(share * Gimbal.RATE, settings.gimbal, locator, autopilot, tell_pilot)
            self._outputs.append(self._gimbal)
        if settings.landing.enabled:
            self._outputs.append(Landing(share * Landing.RATE, settings.landing, locator, autopilot))
        if settings.follow.enabled:
            self._outputs.append(Follow(share * Follow.RATE, settings.follow, autopilot, tell_pilot))
        asked = [stream for part in (self._switch, self._gimbal) if part for stream in part.STREAMS]
        streams = self._telemetry.streams | {(AUTOPILOT, kind): rate for kind, rate in asked}
        self.wanted = {*survey.HEARD, mav.MAVLINK_MSG_ID_COMMAND_ACK, *(kind for _, kind in streams)}
        self._streams = StreamRequests(streams, capacity, autopilot)
        self._needs_autopilot = bool(streams)
        self._heard_at: float | None = None
        self._is_silent = False

    @property
    def owes(self) -> bool:
        return any(output.owes for output in self._outputs)

    @property
    def fault(self) -> str | None:
        if not self._needs_autopilot:
            return None
        if self._is_silent:
            return "no heartbeat from the autopilot"
        return self._autopilot.doubt or next(filter(None, (output.fault for output in self._outputs)), None)

    def restart(self) -> None:
        self._streams.restart()

    def offer(self, report: Report, now: float) -> None:
        if self._outputs and not self._autopilot.is_certain(now):
            report = without_position(report, "idle")
        for output in self._outputs:
            output.offer(report, now)

    def take(self, now: float) -> list[Message]:
        if self._heard_at is None:
            self._heard_at = now
        self._is_silent = now - self._heard_at > _SILENT_SECONDS
        messages = [message for output in self._outputs for message in output.take(now)]
        if self._autopilot.firmware is not None and not self._autopilot.doubt:
            messages += self._streams.take(now)
            messages += self.survey.take(now) if self._outputs else []
        return messages

    def hear(self, message: Message, now: float) -> None:
        kind, autopilot = message.get_msgId(), self._autopilot
        if kind == mav.MAVLINK_MSG_ID_HEARTBEAT:
            was_in_doubt = autopilot.doubt
            autopilot.hear(message, now)
            if autopilot.doubt and not was_in_doubt and self._needs_autopilot:
                self._tell_pilot("two autopilots, set system_id")
        if autopilot.sent(message):
            self._heard_at, self._is_silent = now, False
            self.survey.hear(message)
        if autopilot.doubt or not autopilot.sent(message, message.get_srcComponent()):
            return
        self._streams.hear(message)
        self._telemetry.hear(message, now)
        if self._gimbal and kind == telemetry.GIMBAL_ATTITUDE and self._telemetry.is_our_gimbal(message):
            self._gimbal.hear_attitude(message, now)
        elif self._gimbal:
            self._gimbal.hear(message, self.survey.values, now)
        if self._switch and autopilot.sent(message):
            if kind == mav.MAVLINK_MSG_ID_RC_CHANNELS:
                self._obey_switch(self._switch.hear_channels(message, now), now)
            elif kind == mav.MAVLINK_MSG_ID_SYS_STATUS:
                self._obey_switch(self._switch.hear_status(message, now), now)

    def _obey_switch(self, action: Action | None, now: float) -> None:
        def explain(answer: Answer) -> None:
            if "error" in answer:
                self._tell_pilot(f"no lock: {answer['error']}")

        if action == "lock":
            lock = Load(self._rc_target, reply=explain) if self._rc_target else SelectPoint(0.5, 0.5, reply=explain)
            self._commands.submit(lock, now)
        elif action == "release":
            self._commands.submit(Stop(), now)
