"""Whether the autopilot is there, and set up for the outputs that are on. Nothing on it is changed."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from edge_tld.doctor import Finding
from edge_tld.faults import describe
from edge_tld.links.base import AutopilotFacts
from edge_tld.links.mavlink.requirements import GIMBAL_VERSION, requirements
from edge_tld.links.opening import open_port
from edge_tld.links.transports.port import readable
from edge_tld.settings.config import Config
from edge_tld.settings.link_spec import LinkSpec

_HEARTBEAT_SECONDS = 4.0
_POLL_SECONDS = 0.02
_WIRING = "check its power, the wiring, and that its port has MAVLink 2 at this baud"


def check_autopilot(config: Config, status: dict[str, Any] | None) -> Iterator[Finding]:
    """A running service has the port, so it is asked what it has read."""
    spec = next((spec for spec in config.outputs if spec.format == "mavlink"), None)
    if spec is None:
        return
    if status is None:
        found = _ask(spec, config)
        yield from [found] if isinstance(found, Finding) else _judge(found, config)
    elif facts := next((link["autopilot"] for link in status["links"] if link.get("autopilot")), None):
        yield from _judge(AutopilotFacts(**facts), config)
    elif config.moves_vehicle:
        yield Finding("note", "autopilot", "the service has not read its parameters yet", "run this again in a moment")


def _ask(spec: LinkSpec, config: Config) -> AutopilotFacts | Finding:
    try:
        from pymavlink.dialects.v20 import common as mav

        from edge_tld.links.mavlink.autopilot import CAMERA, Autopilot
        from edge_tld.links.mavlink.camera_messages import heartbeat
        from edge_tld.links.mavlink.framing import Framer
        from edge_tld.links.mavlink.survey import HEARD, Survey
        from edge_tld.links.pacing import Timer
    except ModuleNotFoundError:
        return Finding("FAULT", "autopilot", "format=mavlink needs pymavlink", "install edge-tld[mavlink]")
    autopilot = Autopilot(config.mavlink.system_id)
    survey, framer, beat = Survey(config, autopilot), Framer(HEARD), Timer(1.0)
    codec = mav.MAVLink(None, srcComponent=CAMERA)
    deadline = time.monotonic() + _HEARTBEAT_SECONDS
    try:
        with closing(open_port(spec)) as port:
            while not (survey.facts and autopilot.is_certain(time.monotonic())):
                arrivals, now = port.read() if readable(port.fileno(), _POLL_SECONDS) else [], time.monotonic()
                for message in framer.feed(b"".join(arrivals), now):
                    if message.get_msgId() == mav.MAVLINK_MSG_ID_HEARTBEAT:
                        autopilot.hear(message, now)
                    if autopilot.sent(message):
                        survey.hear(message)
                        deadline = now + _HEARTBEAT_SECONDS
                if autopilot.doubt:
                    return Finding("FAULT", "autopilot", *autopilot.doubt.split(": "))
                if now > deadline:  # a link may be meant for a ground station alone
                    is_needed = config.moves_vehicle or config.mavlink.rc_channel
                    return Finding("FAULT" if is_needed else "note", "autopilot", f"no heartbeat on {spec}", _WIRING)
                if port.ready(now):
                    messages = [heartbeat()] if beat.due(now) else []
                    messages += survey.take(now) if autopilot.firmware is not None else []
                    codec.srcSystem, codec.seq = autopilot.system_id, (codec.seq + bool(messages)) % 256
                    port.write([message.pack(codec) for message in messages], now)
    except OSError as error:
        return Finding("note", "autopilot", f"not checked: {spec}: {describe(error)}", "free or repair the port first")
    return survey.facts


def _judge(facts: AutopilotFacts, config: Config) -> Iterator[Finding]:
    name = f"{facts.name} {'.'.join(map(str, facts.version or ())) or 'of unknown version'}"
    faults = []
    if config.gimbal.enabled and facts.name == "ArduPilot" and tuple(facts.version or GIMBAL_VERSION) < GIMBAL_VERSION:
        faults.append((f"{name} cannot steer a gimbal for us", "upgrade it to 4.5 or later"))
    for each in requirements(config, facts.name == "PX4", config.camera.delay_ms / 1000):
        value = facts.parameters.get(each.name)
        if value is None:
            faults.append(
                (f"{each.name} could not be read", "use firmware that has it, and check the wire from our TX")
            )
        elif not each.is_met(value, facts.parameters):
            faults.append((f"{each.name} is {value:g}", each.fix))
    suits = ", and its parameters suit the outputs" if config.moves_vehicle and not faults else ""
    yield Finding("ok", "autopilot", f"system {facts.system_id} is {name}{suits}")
    yield from (Finding("FAULT", "autopilot", text, fix) for text, fix in faults)
