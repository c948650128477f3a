"""How long each command takes, and how long it holds up the reports: python -m tools.measure_commands

The real `edge-tld run` follows the demo source, at 30 frames a second, and takes each command over its control socket
several times. Reports are 33 ms apart when nothing holds them up.
"""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import cv2
import numpy as np

from edge_tld.service.control import client
from edge_tld.sources.scene import Scene

SETUPS = (((640, 480), False), ((1280, 720), True), ((1920, 1080), False))  # and whether it is recorded
ROUNDS = 5
PHOTO_SIZE = (4000, 3000)
SETTLING_SECONDS = 0.15


def requests(scene, photo):
    """The boxes need not be the pickup's by then: any patch of the scene costs as much."""
    box = list(scene.truth(0))
    return {
        "status": {"command": "status"},
        "select a box": {"command": "select", "box": box},
        "select a point": {"command": "select", "point": scene.truth(0).centre},
        "select 1.4 s late": {"command": "select", "box": box, "fit": True, "age_ms": 1400},
        "correct 0.3 s late": {"command": "correct", "box": box, "age_ms": 300},
        "save": {"command": "save", "name": "pickup"},
        "load": {"command": "load", "name": "pickup"},
        "load a 12 MP photo": {"command": "load", "name": str(photo)},
        "undo": {"command": "undo"},
    }


def measure(size, is_recorded, folder):
    """For each command, its rounds' seconds until the answer, and their longest pause between reports."""
    scene, arrivals, figures = Scene(size), [], {}
    x, y, w, h = map(round, scene.truth(0).scaled(1.3))
    cv2.imwrite(str(photo := folder / "photo.jpg"), cv2.resize(scene.frame(0)[y : y + h, x : x + w], PHOTO_SIZE))
    settings = "[camera]\nwidth = {}\nheight = {}\n".format(*size) + "[record]\nenabled = true" * is_recorded
    (config := folder / "config.toml").write_text(settings)
    receiver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    receiver.bind(("127.0.0.1", 0))

    def listen():
        while receiver.recv(2048):
            arrivals.append(time.monotonic())

    threading.Thread(target=listen, daemon=True).start()
    command = [sys.executable, "-m", "edge_tld", "run", "--source=demo", f"--config={config}"]
    link = f"--output=udp://127.0.0.1:{receiver.getsockname()[1]}"
    with subprocess.Popen([*command, link], stderr=subprocess.DEVNULL) as service:
        try:
            while len(arrivals) < 60 and service.poll() is None:
                time.sleep(0.1)
            for name, request in [*requests(scene, photo).items()] * ROUNDS:
                first, asked = len(arrivals) - 1, time.monotonic()
                client.ask(request)
                answered = time.monotonic()
                time.sleep(SETTLING_SECONDS)
                figures.setdefault(name, []).append((answered - asked, np.diff(arrivals[first:]).max()))
        finally:
            service.terminate()
    return figures


def main():
    print("median (worst) ms")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"EDGE_TLD_RUNTIME_DIR": folder, "XDG_STATE_HOME": folder}
        for size, is_recorded in SETUPS:
            title = "{}x{}".format(*size) + ", recorded" * is_recorded
            print(f"{title:<30}" + "answer".rjust(12) + "longest pause".rjust(16))
            for name, rounds in measure(size, is_recorded, Path(folder)).items():
                columns = [1000 * np.array(column) for column in zip(*rounds, strict=True)]
                answer, pause = (f"{statistics.median(one):.0f} ({one.max():.0f})" for one in columns)
                print(f"{name:<30}{answer:>12}{pause:>16}")


if __name__ == "__main__":
    main()
