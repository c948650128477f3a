"""The real program in a process of its own, with a UDP receiver listening to it."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from edge_tld.service.warm_up import fill_cache
from edge_tld.sources.scene import Scene
from edge_tld.tracking.config import TrackerConfig

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "edge_tld"]
PATIENCE_SECONDS = 60
SCENE = Scene()
FIRST_BOX = ",".join(f"{value:.1f}" for value in SCENE.truth(0))


def wait_for(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def edge_tld(*arguments, env=None, **options):
    """Runs a command to its end."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, errors="replace", timeout=600, **options)


class Receiver:
    def __init__(self):
        self.reports = []
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(0.05)
        self.link = f"udp://127.0.0.1:{self._socket.getsockname()[1]}"
        self._closing = False
        self._thread = threading.Thread(target=self._receive)
        self._thread.start()

    def next(self, state, after=None):
        """The first report in this state from now on, or from the index `after`."""
        start = len(self.reports) if after is None else after
        return wait_for(lambda: next((r for r in self.reports[start:] if r["state"] == state), None), state)

    def upcoming(self, count):
        start = len(self.reports)
        wait_for(lambda: len(self.reports) >= start + count, f"{count} reports")
        return self.reports[start : start + count]

    def of_run(self, run):
        return [report for report in self.reports if report["run"] == run]

    def send(self, message):
        self._socket.sendto(json.dumps(message).encode(), self._sender)

    def close(self):
        self._closing = True
        self._thread.join()
        self._socket.close()

    def _receive(self):
        while not self._closing:
            with contextlib.suppress(TimeoutError):
                datagram, self._sender = self._socket.recvfrom(2048)
                self.reports.append(json.loads(datagram))


class Board:
    """A place to start services, one after another or side by side. Its paths are short enough for sockets."""

    def __init__(self):
        fill_cache(TrackerConfig())
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.runtime = self.folder / "run"
        self.env = {"EDGE_TLD_RUNTIME_DIR": str(self.runtime), "STATE_DIRECTORY": str(self.folder / "state")}
        self.receiver = Receiver()
        self._processes = []

    def as_under_systemd(self):
        self.env["RUNTIME_DIRECTORY"] = str(self.runtime)

    def launch(self, *arguments, source="demo"):
        command = [*PROGRAM, "run", "--source", str(source), "--output", self.receiver.link, *map(str, arguments)]
        with (self.folder / "log").open("a") as log:
            self._processes.append(subprocess.Popen(command, cwd=ROOT, env=os.environ | self.env, stderr=log))
        return self._processes[-1]

    def start(self, *arguments, source="demo"):
        """The process, once its first report has come. It gains a `run` attribute."""
        earlier = {report["run"] for report in self.receiver.reports}
        process = self.launch(*arguments, source=source)

        def new_run():
            assert process.poll() is None, self.log
            return {report["run"] for report in self.receiver.reports} - earlier

        (process.run,) = wait_for(new_run, "a first report")
        return process

    def command(self, *arguments):
        return edge_tld(*arguments, env=self.env)

    def status(self):
        return json.loads(self.command("status", "--json").stdout)

    def wait_for_checkpoint(self):
        wait_for(lambda: '"checkpointed":null' not in (self.runtime / "journal.json").read_text(), "a checkpoint")

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def close(self):
        for process in self._processes:
            crash(process)
        self.receiver.close()
        self._folder.cleanup()


def crash(process):
    process.kill()
    process.wait()
