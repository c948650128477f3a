"""The vehicle that this camera is part of."""

from __future__ import annotations

import logging
from typing import Any

from pymavlink.dialects.v20 import common as mav

log = logging.getLogger(__name__)

CAMERA = mav.MAV_COMP_ID_CAMERA
AUTOPILOT = mav.MAV_COMP_ID_AUTOPILOT1

Message = Any  # pymavlink makes a class for each kind


class Vehicle:
    """Shared by all MAVLink links. It keeps to the first autopilot heard, so another vehicle's cannot take it over."""

    def __init__(self, system_id: int | None) -> None:
        self.system_id = system_id or 1
        self.firmware: int | None = None  # MAV_AUTOPILOT, once heard
        self._fixed = system_id is not None

    def hear(self, heartbeat: Message) -> None:
        is_autopilot = heartbeat.get_srcComponent() == AUTOPILOT and heartbeat.autopilot != mav.MAV_AUTOPILOT_INVALID
        system_id = heartbeat.get_srcSystem()
        if self.firmware is not None or not is_autopilot or heartbeat.type == mav.MAV_TYPE_GCS or system_id == 0:
            return
        if not self._fixed or system_id == self.system_id:
            self.system_id, self.firmware = system_id, heartbeat.autopilot
            log.info("MAVLink: found the autopilot, system %d", system_id)

    def sent(self, message: Message) -> bool:
        """Whether this came from our autopilot."""
        source = message.get_srcSystem(), message.get_srcComponent()
        return self.firmware is not None and source == (self.system_id, AUTOPILOT)

    def command(self, command: int, *parameters: float) -> Message:
        """A command to our autopilot."""
        padded = (*parameters, *[0.0] * (7 - len(parameters)))
        return mav.MAVLink_command_long_message(self.system_id, AUTOPILOT, command, 0, *padded)
