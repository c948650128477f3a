"""Measures what the links add to the tracker's time: python -m tools.link_latency

The real loop follows the generated scene at 30 frames a second. It sends JSON over loopback UDP, NMEA to one
pseudo-terminal, and MAVLink with landing targets to another, where an autopilot sends 200 messages a second.
"""

import itertools
import multiprocessing
import os
import select
import socket
import time
import tty

import numpy as np
from pymavlink.dialects.v20 import common as mav

from edge_tld import Tracker
from edge_tld.config import Config
from edge_tld.links.opening import open_links
from edge_tld.service.loop import Loop
from edge_tld.service.meter import Meter
from edge_tld.service.pursuit import Pursuit
from edge_tld.service.tuning import favour_the_loop
from edge_tld.sources.opening import open_source
from edge_tld.sources.scene import Scene

FRAMES = 900
TELEMETRY_RATE = 200


class Stopwatch(Meter):
    """Stands first among the links to see when sending starts; the loop tells its meter when it has ended."""

    def __init__(self):
        super().__init__()
        self.timings = []

    def send(self, report):
        self._sending_from = time.monotonic()

    def record(self, report, tracker_seconds, sent):
        added = sent - report.captured - tracker_seconds
        sending = sent - self._sending_from
        self.timings.append((tracker_seconds, sending, added - sending, added))


def play_the_far_ends(descriptors, autopilot):
    attitude = mav.MAVLink_attitude_message(1, *[0.1] * 6).pack(mav.MAVLink(None, 1, 1))
    heartbeat = mav.MAVLink_heartbeat_message(2, 3, 0, 0, 3, 3).pack(mav.MAVLink(None, 1, 1))
    for message in itertools.cycle([heartbeat, *[attitude] * (TELEMETRY_RATE - 1)]):
        time.sleep(1 / TELEMETRY_RATE)
        os.write(autopilot, message)
        for descriptor in select.select(descriptors, [], [], 0)[0]:
            os.read(descriptor, 4096)


def main():
    receiver = socket.socket(type=socket.SOCK_DGRAM)
    receiver.bind(("127.0.0.1", 0))
    (microcontroller, nmea_port), (autopilot, mavlink_port) = os.openpty(), os.openpty()
    tty.setraw(mavlink_port)
    config = Config(
        source="demo",
        outputs=[
            f"udp://127.0.0.1:{receiver.getsockname()[1]}",
            f"serial://{os.ttyname(nmea_port)}",
            f"serial://{os.ttyname(mavlink_port)}?format=mavlink&baud=921600",
        ],
        lens={"horizontal_fov": 62},
        landing={"enabled": True, "mounting": "top-forward"},
    )
    tracker, watch = Tracker(config.tracker), Stopwatch()
    ends = [receiver.fileno(), microcontroller, autopilot]
    multiprocessing.get_context("fork").Process(target=play_the_far_ends, args=(ends, autopilot), daemon=True).start()
    links = open_links(config.outputs, config, lambda _: None, live=True)
    source = open_source(config.source, config.camera, config.realtime)
    loop = Loop(source, Pursuit(tracker), [watch, *links], box=Scene().truth(0), meter=watch)
    favour_the_loop()
    loop.run(lambda: len(watch.timings) == FRAMES)

    names = ("tracker", "sending on the three links", "waking up, and making the report", "both: all that is added")
    for name, milliseconds in zip(names, 1000 * np.transpose(watch.timings), strict=True):
        median, high = np.percentile(milliseconds, [50, 99])
        print(f"{name:<40} median {median:.3f} ms, 99th percentile {high:.3f} ms")
    for link in links:
        print(link.health())


if __name__ == "__main__":
    main()
