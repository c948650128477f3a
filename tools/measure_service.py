"""What the real `edge-tld run` costs: python -m tools.measure_service [ARGUMENTS FOR RUN]

It follows the demo source in three set-ups, which take turns. The first sends JSON over loopback UDP and NMEA to a
pseudo-terminal. The second adds MAVLink with landing targets on another, where an autopilot sends 200 messages a
second. The third adds the page, with a viewer who takes every picture, and the video stream.
"""

import compileall
import contextlib
import itertools
import json
import os
import secrets
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import tty
from pathlib import Path

import psutil
from pymavlink.dialects.v20 import common as mav
from websockets.sync.client import connect

import edge_tld
from edge_tld.service.control import client
from edge_tld.sources.scene import Scene

ROUNDS = 5
TRACKING_SECONDS = 5.0  # the demo's target is in plain view for this long
TELEMETRY_RATE = 200
SETUPS = ("UDP, serial", "and MAVLink", "and page, video")
TOKEN = secrets.token_hex(12)
LANDING = "simulation = true\n[lens]\nhorizontal_fov = 62\n[landing]\nenabled = true\nmounting = 'top-forward'\n"
PICTURES = "[web]\nenabled = true\nport = {}\ntoken = '{}'\n[video]\nenabled = true\nhost = '127.0.0.1'\nport = {}\n"


class FarEnds(contextlib.ExitStack):
    """Everything that the service talks to."""

    def __init__(self, setup):
        super().__init__()
        self.receiver, station = self._udp_socket(), self._udp_socket()
        (microcontroller, nmea_port), (self._autopilot, mavlink_port) = self._terminal(), self._terminal()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._page_port = free.getsockname()[1]
        self._inputs = [self.receiver.fileno(), station.fileno(), microcontroller, self._autopilot]
        self._has_mavlink, self._has_pictures = setup >= 1, setup >= 2
        self.links = [f"udp://127.0.0.1:{self.receiver.getsockname()[1]}", f"serial://{nmea_port}"]
        self.links += [f"serial://{mavlink_port}?format=mavlink&baud=921600"] * self._has_mavlink
        pictures = PICTURES.format(self._page_port, TOKEN, station.getsockname()[1])
        self.configuration = LANDING * self._has_mavlink + pictures * self._has_pictures

    def play(self, seconds):
        page = self._open_page() if self._has_pictures else None
        attitude = mav.MAVLink_attitude_message(1, *[0.1] * 6).pack(mav.MAVLink(None, 1, 1))
        heartbeat = mav.MAVLink_heartbeat_message(2, 3, 0, 0, 3, 3).pack(mav.MAVLink(None, 1, 1))
        messages, deadline = itertools.cycle([heartbeat, *[attitude] * TELEMETRY_RATE]), time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(1 / TELEMETRY_RATE)
            if self._has_mavlink:
                os.write(self._autopilot, next(messages))
            for descriptor in select.select(self._inputs, [], [], 0)[0]:
                os.read(descriptor, 4096)
            with contextlib.suppress(TimeoutError):
                if page and isinstance(page.recv(0), bytes):
                    page.send(json.dumps({"command": "next"}))

    def _open_page(self):
        page = self.enter_context(connect(f"ws://127.0.0.1:{self._page_port}/live", proxy=None))
        page.send(json.dumps({"token": TOKEN}))
        page.send(json.dumps({"command": "next"}))
        return page

    def _udp_socket(self):
        opened = self.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        opened.bind(("127.0.0.1", 0))
        opened.settimeout(600)
        return opened

    def _terminal(self):
        ours, theirs = os.openpty()
        self.callback(os.close, ours)
        self.callback(os.close, theirs)
        tty.setraw(theirs)
        return ours, os.ttyname(theirs)


def measure_once(setup, folder, arguments):
    with FarEnds(setup) as ends:
        (folder / "config.toml").write_text(ends.configuration)
        command = [sys.executable, "-m", "edge_tld", "run", f"--config={folder / 'config.toml'}", "--source=demo"]
        command += [f"--box={tuple(Scene().truth(0))}", *(f"--output={link}" for link in ends.links), *arguments]
        started = time.monotonic()
        service = ends.enter_context(subprocess.Popen(command))
        ends.callback(service.terminate)
        ends.receiver.recv(2048)
        first_report, spent = time.monotonic(), sum(psutil.Process(service.pid).cpu_times()[:2])
        ends.play(TRACKING_SECONDS)
        status, stopping = client.ask({"command": "status"}), time.monotonic()
        service.terminate()
        service.wait()
        stopped = time.monotonic()
    if idle := [link for link in status["links"] if link["fault"] or not link["sent"]]:
        sys.exit(f"not every output worked: {idle}")
    return {
        "start to first report, s": first_report - started,
        "processor time in that, s": spent,
        "SIGTERM to exit, s": stopped - stopping,
        "resident memory, MB": status["memory_mb"],
        "tracker, p50 ms": status["tracker_ms"]["median"],
        "added to it, p50 ms": status["added_ms"]["median"],
        "added to it, p99 ms": status["added_ms"]["p99"],
    }


def main():
    compileall.compile_dir(Path(edge_tld.__file__).parent, quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EDGE_TLD_RUNTIME_DIR"] = folder
        setups = range(len(SETUPS))
        rounds = [[measure_once(setup, Path(folder), sys.argv[1:]) for setup in setups] for _ in range(ROUNDS)]
    print(f"median (worst) of {ROUNDS} runs".ljust(26) + "".join(f"{name:>17}" for name in SETUPS))
    for name in rounds[0][0]:
        columns = [[runs[setup][name] for runs in rounds] for setup in setups]
        print(f"{name:<26}" + "".join(f"{statistics.median(one):.3g} ({max(one):.3g})".rjust(17) for one in columns))


if __name__ == "__main__":
    main()
