"""A MAVLink session on a clock that the test turns, among an autopilot and a ground station."""

import math

from pymavlink.dialects.v20 import common as mav

from edge_tld.links.geometry.locator import Locator
from edge_tld.links.mavlink.autopilot import Autopilot
from edge_tld.links.mavlink.camera import Payload
from edge_tld.links.mavlink.session import MavlinkSession
from edge_tld.settings.link_spec import parse_link
from edge_tld.settings.links import LinkSettings
from tests.links.reports import report

STATION = (255, 190)
ARDUPILOT, PX4 = mav.MAV_AUTOPILOT_ARDUPILOTMEGA, mav.MAV_AUTOPILOT_PX4
STATUS = "CAMERA_TRACKING_IMAGE_STATUS"
FPS = 30


def frame(message, sender=STATION, **options):
    return message.pack(mav.MAVLink(None, *sender), **options)


def command(number, *parameters, to=(1, 100), unused=0.0):
    return mav.MAVLink_command_long_message(*to, number, 0, *parameters, *[unused] * (7 - len(parameters)))


def heartbeat(firmware=ARDUPILOT, kind=mav.MAV_TYPE_QUADROTOR):
    return mav.MAVLink_heartbeat_message(kind, firmware, 0, 0, mav.MAV_STATE_STANDBY, 3)


def rc_channels(pulse, count=16, rssi=255):
    """The switch is on channel 7."""
    return mav.MAVLink_rc_channels_message(0, count, *[1500] * 6, pulse, *[1500] * 11, rssi)


def only(messages, kind):
    return [message for message in messages if message.get_type() == kind]


def corners(status):
    return status.rec_top_x, status.rec_top_y, status.rec_bottom_x, status.rec_bottom_y


class Bench:
    """With `first`, this is a second link of the same camera."""

    def __init__(self, link="udp://h:1?format=mavlink", video=None, recorder=None, first=None, **sections):
        settings = LinkSettings(**sections)
        self.now = 100.0
        self.commands = []
        autopilot = Autopilot(settings.mavlink.system_id)
        self.payload = first.payload if first else Payload(settings, autopilot, Locator(settings), video, recorder)
        self.locator = self.payload.locator
        self.session = MavlinkSession(parse_link(link), self.payload, self.commands.append, not first)
        self._parser = mav.MAVLink(None)

    def hear(self, message, sender=STATION):
        self.session.receive(frame(message, sender), self.now)

    def hear_autopilot(self, message):
        self.hear(message, (1, 1))

    def take(self):
        return self._parser.parse_buffer(b"".join(self.session.take(self.now))) or []

    def ask(self, message):
        self.hear(message)
        return [reply for reply in self.take() if reply.get_type() != "HEARTBEAT"]

    def run(self, seconds, state="tracking", **changes):
        """What is sent over this many seconds of reports; a state of None is a stalled loop."""
        messages = []
        for _ in range(math.ceil(seconds * FPS)):
            self.now += 1 / FPS
            if state:
                self.session.offer(self.locator.locate(report(0, state, at=self.now, **changes)), self.now)
            messages += self.take()
        return messages
