"""Start-up time, memory and capture-to-send overhead of the real `edge-tld run`.

    python tools/measure_service.py [ARGUMENTS FOR RUN]

It runs the demo source, or the one that you name, with JSON over loopback UDP and NMEA on a pseudo-terminal.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import time

STARTS = 5
TRACKING_SECONDS = 5.0  # the demo's target is in plain view for this long
PROGRAM = [sys.executable, "-m", "edge_tld"]


def measure_once(arguments: list[str]) -> dict[str, float]:
    ours, theirs = os.openpty()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver, contextlib.ExitStack() as stack:
        stack.callback(os.close, ours)
        stack.callback(os.close, theirs)
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(600)
        links = [f"udp://127.0.0.1:{receiver.getsockname()[1]}", f"serial://{os.ttyname(theirs)}"]
        command = [*PROGRAM, "run", "--source=demo", "--box=209,241,61,35", *(f"--output={link}" for link in links)]
        started = time.monotonic()
        service = stack.enter_context(subprocess.Popen([*command, *arguments]))
        stack.callback(service.terminate)
        receiver.recv(2048)
        first_report = time.monotonic()
        while time.monotonic() - first_report < TRACKING_SECONDS:
            time.sleep(0.5)
            while waiting := select.select([ours, receiver.fileno()], [], [], 0)[0]:
                os.read(waiting[0], 4096)
        status = json.loads(subprocess.check_output([*PROGRAM, "status", "--json"]))
        stopping = time.monotonic()
        service.terminate()
        service.wait()
    return {
        "start to first report, s": first_report - started,
        "SIGTERM to exit, s": time.monotonic() - stopping,
        "resident memory, MB": status["memory_mb"],
        "tracker, median ms": status["tracker_ms"]["median"],
        "capture to send beyond that, ms": status["latency_ms"]["median"] - status["tracker_ms"]["median"],
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EDGE_TLD_RUNTIME_DIR"] = folder
        runs = [measure_once(sys.argv[1:]) for _ in range(STARTS)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:<32} {statistics.median(values):7.2f}   ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()
