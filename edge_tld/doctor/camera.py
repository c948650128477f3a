"""Whether frames arrive, and fast and bright enough."""

from __future__ import annotations

import logging
import time
from contextlib import closing
from typing import Any

from edge_tld.doctor import Finding
from edge_tld.settings.camera import CameraSettings
from edge_tld.sources.base import Capture, Source, SourceError
from edge_tld.sources.names import without_secrets
from edge_tld.sources.opening import open_source

_WAIT_SECONDS = 40.0  # longer than any camera takes to open or to give up
_SAMPLE_SECONDS = 1.0
_DARK = 20  # the brightest pixel, of 255
_OVERLOADED = "stop other programs that load the board, or lower the picture's size or rate"
_FIXES = {
    "too late": _OVERLOADED,
    "not changing": "take off the lens cap, and move something in view; if the picture stays, the camera has frozen",
    "cannot be loaded": "run sudo tools/install.sh on Raspberry Pi OS, or set `source` to another camera",
    "in use": "stop the other program; this names it: sudo fuser -v /dev/video* /dev/media*",
    "was not found": "reseat both ends of the ribbon with the power off, then try: rpicam-hello --list-cameras",
    "nvargus-daemon": "reseat the ribbon with the power off, and: sudo systemctl restart nvargus-daemon",
    "Permission denied": "sudo usermod -aG video $USER (for the service: edge-tld), then log in again or restart it",
    "dmaHeap": "picamera2 needs the devices in /dev/dma_heap: use Raspberry Pi OS with its own kernel",
    "No such file": "plug the camera in; this lists those that are: ls /dev/v4l/by-id",
    "no element": "install the GStreamer package that has this element, or correct its name",
}


def _fault(text: str) -> Finding:
    fallback = "check `source` in the configuration, and the camera's cable and power"
    return Finding("FAULT", "camera", text, next((fix for sign, fix in _FIXES.items() if sign in text), fallback))


def check_running_camera(status: dict[str, Any]) -> Finding:
    """Only one program can have a camera, so the service is asked about its own."""
    if status["source_fault"] or status["frame_size"] is None:
        return _fault(status["source_fault"] or "the service has no video yet")
    if status["state"] == "no-video":
        return Finding("FAULT", "camera", "the service is behind the camera", _OVERLOADED)
    width, height = status["frame_size"]
    return Finding("ok", "camera", f"the service tracks {width}x{height} at {status['fps']:.0f} frames a second")


def check_source(name: str, settings: CameraSettings) -> Finding:
    logging.getLogger("edge_tld.sources").setLevel(logging.ERROR)  # the finding says it
    try:
        with closing(open_source(name, settings)) as source:
            return _sample(without_secrets(name), source)
    except SourceError as error:
        return _fault(str(error))


def _sample(name: str, source: Source) -> Finding:
    first = last = _next_frame(source)
    frames, dropped = 0, source.dropped
    while source.live and last.captured - first.captured < _SAMPLE_SECONDS:
        last, frames = _next_frame(source), frames + 1
    width, height = last.frame.size
    text = f"{name} gives {width}x{height}"
    if not source.live:
        return Finding("ok", "camera", text)
    rate = (frames + source.dropped - dropped) / (last.captured - first.captured)
    text += f" at {rate:.0f} frames a second"
    if last.frame.array[:height, :width].max() < _DARK:
        return Finding("note", "camera", f"{text}, but the picture is black", "take off the lens cap, or add light")
    if source.frame_rate and rate < 0.7 * source.frame_rate:
        return Finding("note", "camera", f"{text}, not {source.frame_rate:.0f}", "add light, or lower its size")
    return Finding("ok", "camera", text)


def _next_frame(source: Source) -> Capture:
    deadline = time.monotonic() + _WAIT_SECONDS
    while (capture := source.read(0.1)) is None:
        if source.fault or time.monotonic() > deadline:
            raise SourceError(source.fault or "no frames are arriving")
    return capture
