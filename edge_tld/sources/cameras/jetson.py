"""A Jetson's CSI camera, through NVIDIA's GStreamer elements."""

from __future__ import annotations

import logging
import os
import re
import time
from pathlib import Path

from edge_tld.faults import Backoff
from edge_tld.gstreamer import Pipeline
from edge_tld.settings.camera import CameraSettings
from edge_tld.sources.base import SourceError
from edge_tld.sources.cameras.pipeline import GRACE_SECONDS, PipelineCamera
from edge_tld.sources.cameras.sensor_modes import SensorMode, widest_mode

log = logging.getLogger(__name__)

RESTART_SECONDS = 2.0  # that the daemon is given to come back
_ATTEMPTS_BEFORE_RESTART = 2
_DEVICE_TREE = Path("/proc/device-tree/compatible")
_MODE = re.compile(r"GST_ARGUS: (\d+) x (\d+) FR = ([\d.]+) fps")
_LISTING_SECONDS = 10.0
_SHORTEST_EXPOSURE_NS = 34_000  # the element ignores a range that starts lower


def is_jetson() -> bool:
    return _DEVICE_TREE.exists() and b"nvidia,tegra" in _DEVICE_TREE.read_bytes()


class JetsonOpener:
    """Opens the camera, and asks for nvargus-daemon to be restarted when attempt after attempt gives no frame.

    The service may not restart it, so it leaves a file that edge-tld-argus.path watches for.
    """

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._camera: PipelineCamera | None = None
        self._modes: list[SensorMode] = []
        self._attempts = 0  # since the last frame
        self._backoff = Backoff(15.0, 300.0)  # no restart will help a camera that is unplugged
        self._restart_due = 0.0

    def __call__(self) -> PipelineCamera:
        if self._camera is not None and self._camera.frames_read:
            self._attempts, self._restart_due = 0, 0.0
            self._backoff.reset()
        if self._attempts >= _ATTEMPTS_BEFORE_RESTART and time.monotonic() >= self._restart_due:
            self._ask_for_restart()
        self._camera, self._attempts = None, self._attempts + 1
        self._modes = self._modes or _list_modes(self._settings.index)
        words = camera_pipeline(widest_mode(self._modes, self._settings), self._settings)
        self._camera = PipelineCamera(words, self._settings)
        return self._camera

    def _ask_for_restart(self) -> None:
        self._restart_due = time.monotonic() + self._backoff.next_delay()
        if request := os.environ.get("EDGE_TLD_ARGUS_RESTART"):
            log.warning("the camera gives no frames, so nvargus-daemon is being restarted")
            Path(request).touch()
            time.sleep(RESTART_SECONDS)


def camera_pipeline(mode: SensorMode, settings: CameraSettings) -> list[str]:
    (width, height), rate = mode.size, round(min(settings.frame_rate, mode.frame_rate))
    source = ["nvarguscamerasrc", f"sensor-id={settings.index}", f"sensor-mode={mode.number}"]
    if settings.max_exposure_ms is not None:
        source.append(f"exposuretimerange={_SHORTEST_EXPOSURE_NS} {round(settings.max_exposure_ms * 1e6)}")
    # nvvidconv stretches to any shape, so it is first told to crop to the wanted one.
    zoom = min(width / settings.width, height / settings.height)
    left, top = (2 * round((whole - zoom * part) / 4) for whole, part in zip(mode.size, settings.size, strict=True))
    scaling = (
        f"! video/x-raw(memory:NVMM),format=NV12,width={width},height={height},framerate={rate}/1 "
        f"! nvvidconv left={left} right={width - left} top={top} bottom={height - top} "
        f"! video/x-raw,format=NV12,width={settings.width},height={settings.height}"
    )
    return source + scaling.split()


def parse_modes(lines: list[str]) -> list[SensorMode]:
    listed = [(int(found[1]), int(found[2]), float(found[3])) for line in lines if (found := _MODE.search(line))]
    full_width = max((width for width, _, _ in listed), default=0)
    modes = []
    for number, (width, height, rate) in enumerate(listed):
        # Argus does not say what a mode covers. One of half the full width or less is taken to be binned 2x2.
        binning = 2 if width <= 0.51 * full_width else 1
        modes.append(SensorMode(number, (width, height), rate, (width * binning, height * binning)))
    return modes


def _list_modes(index: int) -> list[SensorMode]:
    """Argus lists a sensor's modes only as it starts to capture."""
    lines: list[str] = []
    pipeline = Pipeline(f"nvarguscamerasrc sensor-id={index} num-buffers=1 ! fakesink".split(), on_line=lines.append)
    pipeline.wait(_LISTING_SECONDS)
    reason = pipeline.stop(GRACE_SECONDS)
    if not (modes := parse_modes(lines)):
        raise SourceError(f"CSI camera {index} did not start ({reason}): check its cable and nvargus-daemon")
    return modes
