"""Runs inside the guest of run.sh, as root: one stage for each boot."""

import json
import os
import queue
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import tty
from pathlib import Path

PYTHON = "/opt/edge-tld/current/bin/python"
CONFIG = Path("/etc/edge-tld/edge-tld.toml")
FRAMES = Path("/opt/frames")
STATE = Path("/var/lib/edge-tld")
VIRTUAL_CAMERA = Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml")
AS_PILOT = "runuser -u pilot --"
EDITED_CONFIG = """
source = "{source}"
outputs = [
    "udp://127.0.0.1:5005",
    "udp://127.0.0.1:14550?format=mavlink",
    "serial:///dev/ttyS1?baud=115200",
    "serial:///dev/ttyUSB0?baud=115200",
]
[web]
enabled = true
[record]
enabled = true
"""
FIRST_RELEASE_CONFIG = """
source = "demo"
outputs = ["udp://127.0.0.1:5005"]
{target}
[camera]
width = 320
height = 240
[web]
enabled = true
"""
FIRST_BOX = "from edge_tld.sources.scene import Scene; print(list(map(float, Scene((320, 240)).truth(0))))"
CAMERA_DESCRIPTION = f"""%YAML 1.1
---
"cam0":
  supported_formats:
  - width: 640
    height: 480
    frame_rates: [30]
  frames:
    path: {FRAMES}/
"""
# The virtual camera keeps its frames in memory, so it gets a short stretch of the scene, there and back.
DRAW_FRAMES = f"""
import cv2, json
from edge_tld.sources.scene import Scene
scene, indices = Scene(), [*range(20), *range(20, 0, -1)]
for number, index in enumerate(indices):
    cv2.imwrite(f"{FRAMES}/{{number}}.jpg", scene.frame(index))
print(json.dumps([scene.truth(index) for index in indices]))
"""
WEIGH_VIRTUAL_CAMERA = """
import libcamera, psutil
before = psutil.Process().memory_info().rss
manager = libcamera.CameraManager.singleton()
print((psutil.Process().memory_info().rss - before) >> 20)
"""


def say(text):
    print(f"[{time.monotonic():5.0f} s] {text}")


def shell(command, check=True):
    say(f"$ {command}")
    done = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print("\n".join(line[:200] for line in done.stdout.splitlines()[-25:]))
    assert not (check and done.returncode), f"exit status {done.returncode}"
    return done


def unit(key):
    return subprocess.check_output(["systemctl", "show", "--value", "-p", key, "edge-tld"], text=True).strip()


class Receiver:
    def __init__(self):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 5005))

    def wait(self, state, other_than_run=None, seconds=180):
        """The next report in this state that was made from now on."""
        start = time.monotonic()
        while select.select([self._socket], [], [], max(start + seconds - time.monotonic(), 0))[0]:
            report = json.loads(self._socket.recv(4096))
            if report["time"] > start and report["state"] == state and report["run"] != other_than_run:
                return report
            if time.monotonic() > start + seconds:
                break
        raise TimeoutError(f"no {state} report in {seconds} s")


def expect_target(receiver, truth):
    """Boxes must stay on the target, and move as it does."""
    reports = [receiver.wait("tracking") for _ in range(100)]
    for axis in (0, 1):
        true = [box[axis] + box[axis + 2] / 2 for box in truth]
        seen = [report["box"][axis] + report["box"][axis + 2] / 2 for report in reports]
        say(f"centre {'xy'[axis]}: {min(seen):.0f} to {max(seen):.0f}; truly {min(true):.0f} to {max(true):.0f}")
        assert min(true) - 12 < min(seen) < max(seen) < max(true) + 12
        assert max(seen) - min(seen) > (max(true) - min(true)) / 2


class Wire:
    """The far end of a serial cable. It is always read, because an emulated cable fills up."""

    def __init__(self, port):
        self._port = port
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        descriptor = os.open(self._port, os.O_RDONLY | os.O_NOCTTY)
        tty.setraw(descriptor)
        for line in os.fdopen(descriptor, errors="replace"):
            if line.startswith("$PTLDR") and line.split(",")[3:4] == ["1"]:
                self._lines.put(line.strip())

    def expect_box(self):
        say(f"{self._port}: {self._lines.get(timeout=120)}")


def first_release():
    receiver = Receiver()
    shell("useradd --create-home pilot && useradd stranger")
    shell("SUDO_USER=pilot /first-release/tools/install.sh")
    assert "0.1.0" in shell("edge-tld --version").stdout
    box = subprocess.check_output([PYTHON, "-c", FIRST_BOX], text=True)
    CONFIG.write_text(FIRST_RELEASE_CONFIG.format(target=f"box = {box}"))
    shell("systemctl restart edge-tld")
    receiver.wait("tracking")
    shell(f"{AS_PILOT} edge-tld save truck")
    CONFIG.write_text(FIRST_RELEASE_CONFIG.format(target='target = "truck"'))
    shell("systemctl restart edge-tld")
    receiver.wait("tracking")


def upgrade():
    # The demo takes all of an emulated core, and the unit would leave the installer a tenth of it.
    shell("systemctl set-property --runtime edge-tld CPUWeight=20")
    receiver = Receiver()
    run = receiver.wait("tracking", seconds=600)["run"]
    kept = {path: path.read_bytes() for path in (CONFIG, STATE / "targets/truck.npz")}
    shell("SUDO_USER=pilot /checkout/tools/install.sh")
    assert "0.1.0" not in shell("edge-tld --version").stdout
    assert kept == {path: path.read_bytes() for path in kept}
    assert len(list(Path("/opt/edge-tld/releases").iterdir())) == 1
    say(f"the new version finds the old one's target: {receiver.wait('tracking', other_than_run=run)}")
    assert "truck" in shell(f"{AS_PILOT} edge-tld targets").stdout
    expect_private_token()


def expect_private_token():
    token = (STATE / "web-token").read_text().strip()
    assert token in subprocess.check_output(f"{AS_PILOT} edge-tld status".split(), text=True)
    assert shell(f"runuser -u stranger -- cat {STATE}/web-token", check=False).returncode
    assert token not in subprocess.check_output(["journalctl", "--unit", "edge-tld"], text=True)


def install():
    shell("useradd --create-home pilot && useradd stranger")
    shell("SUDO_USER=pilot /checkout/tools/install.sh")
    say(f"with no camera: {Receiver().wait('no-video')}")
    FRAMES.mkdir()
    Path("/opt/truth.json").write_bytes(subprocess.check_output([PYTHON, "-c", DRAW_FRAMES]))
    VIRTUAL_CAMERA.parent.mkdir(parents=True, exist_ok=True)
    VIRTUAL_CAMERA.write_text(CAMERA_DESCRIPTION)
    CONFIG.write_text(EDITED_CONFIG.format(source="csi"))


def check():
    receiver, truth = Receiver(), json.loads(Path("/opt/truth.json").read_text())
    autopilot = socket.socket(type=socket.SOCK_DGRAM)  # without a listener, that output would be a fault
    autopilot.bind(("127.0.0.1", 14550))
    uart, usb = Wire("/dev/ttyS2"), Wire("/dev/ttyS3")
    say(f"after the reboot: {receiver.wait('idle')}")
    assert unit("NRestarts") == "0"
    shell("systemd-analyze security edge-tld | tail -n 1")
    assert shell("runuser -u stranger -- edge-tld stop", check=False).returncode == 1
    shell(f"{AS_PILOT} edge-tld select {','.join(f'{value:.0f}' for value in truth[12])}")
    expect_target(receiver, truth)
    uart.expect_box()

    say("plugging the USB serial adapter in")
    shell("modprobe ftdi_sio && udevadm settle")
    usb.expect_box()
    shell(f"{AS_PILOT} edge-tld status")
    expect_private_token()
    megabytes = int(subprocess.check_output([PYTHON, "-c", WEIGH_VIRTUAL_CAMERA], stderr=subprocess.DEVNULL))
    say(f"of that memory, starting libcamera with the virtual camera's frames takes {megabytes} MB")
    # A busy host can starve the guest, which the doctor rightly counts as a fault.
    assert any(shell(f"{AS_PILOT} edge-tld doctor", check=False).returncode == 0 for _ in range(5))
    assert "console" in shell("edge-tld doctor --source demo --output serial:///dev/ttyS0", check=False).stdout

    say("freezing the process")
    run = receiver.wait("tracking")["run"]
    os.kill(int(unit("MainPID")), signal.SIGSTOP)
    say(f"back on its target: {receiver.wait('tracking', other_than_run=run)}")
    assert unit("NRestarts") == "1"
    expect_target(receiver, truth)

    say("an upgrade that fails")
    process = unit("MainPID")
    assert shell("PIP_FIND_LINKS=/nowhere /checkout/tools/install.sh", check=False).returncode
    assert unit("MainPID") == process
    receiver.wait("tracking")

    shell("systemctl stop edge-tld")
    assert (unit("Result"), unit("ExecMainStatus")) == ("success", "0")
    flights = sorted((STATE / "flights").iterdir())
    say(f"the killed run's flight and its successor's: {[flight.name for flight in flights]}")
    assert len(flights) == 2
    for flight in flights:  # with the service's kernels, which saves compiling them again
        replay = f"env EDGE_TLD_CACHE_DIR=/var/cache/edge-tld edge-tld replay {flight} >/dev/null"
        assert "the state is the flight's" in shell(f"runuser -u edge-tld -- {replay}").stdout
        shell(f"{AS_PILOT} test -r {flight}/video.mkv")
    try:
        other_sources(receiver)
    finally:
        CONFIG.write_text(EDITED_CONFIG.format(source="csi"))


def other_sources(receiver):
    shell("udevadm settle && chmod 600 /dev/dma_heap/* && systemctl restart edge-tld")
    assert any("Permission denied" in shell("edge-tld status | grep ^video").stdout for _ in range(20))
    shell("chmod 660 /dev/dma_heap/*")
    say(f"from the camera, whose permissions came late: {receiver.wait('idle')}")

    CONFIG.write_text(EDITED_CONFIG.format(source="gst:videotestsrc is-live=true"))
    shell("systemctl restart edge-tld")
    say(f"from GStreamer, inside the unit's sandbox: {receiver.wait('idle')}")

    CONFIG.write_text(EDITED_CONFIG.format(source="/dev/video7"))
    shell("systemctl restart edge-tld")
    receiver.wait("no-video")
    shell("modprobe vivid node_types=0x1 vid_cap_nr=7")
    say(f"from the kernel's virtual webcam, plugged in late: {receiver.wait('idle')}")


def uninstall():
    shell("/checkout/tools/install.sh --uninstall")
    assert CONFIG.exists()
    assert any((STATE / "flights").iterdir())
    assert not Path("/opt/edge-tld").exists()
    assert shutil.which("edge-tld") is None
    assert unit("LoadState") == "not-found"


if __name__ == "__main__":
    try:
        {stage.__name__: stage for stage in (first_release, upgrade, install, check, uninstall)}[sys.argv[1]]()
    finally:
        subprocess.run(
            "journalctl --boot --unit edge-tld --no-pager --output short-monotonic | tail -n 200", shell=True
        )
    print(f"\nPASSED {sys.argv[1]}")
