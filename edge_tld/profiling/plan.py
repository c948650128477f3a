"""What to measure, and what a measurement gives: one row of times for each frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_tld.settings.camera import CameraSettings
from edge_tld.settings.config import Config, ConfigError
from edge_tld.sources.names import device_path
from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig

STAGES = ("predict", "follow", "verify", "detect", "train", "learn")
ROW = np.dtype([(name, np.float32) for name in ("searching", "latency", "tracker", "send", *STAGES)])


@dataclass(frozen=True)
class Trial:
    """It holds none of the configuration's outputs: a vehicle must never hear a box from a measurement."""

    source: str
    camera: CameraSettings  # its frame rate is the wanted one, whatever the source
    box: Box | None
    tracker: TrackerConfig
    seconds: float


@dataclass(frozen=True)
class Samples:
    rows: np.ndarray  # of ROW, in seconds
    frame_size: tuple[int, int]
    pixel_format: str
    selection_seconds: float
    tracker_bytes: int
    camera_fps: float | None  # None for a recording, which waits for its reader
    dropped: int
    seconds: float
    cpu_seconds: float


def plan(
    config: Config, presets: Sequence[str], sizes: Sequence[tuple[int, int]], fps: float | None, seconds: float
) -> list[Trial]:
    """Each preset at each size. The box is in the first size's pixels. Raises ConfigError."""
    if sizes and config.source not in ("demo", "csi") and device_path(config.source) is None:
        raise ConfigError("--size is for a camera or the demo scene: a file, stream or pipeline has its own size")
    sizes = list(dict.fromkeys(sizes)) or [config.camera.size]
    names = dict.fromkeys(presets or [config.preset])
    trackers = [config.tracker if name == config.preset else TrackerConfig.preset(name) for name in names]
    trials = []
    for width, height in sizes:
        changes = {"width": width, "height": height, "frame_rate": fps or config.camera.frame_rate}
        across, down, box = width / sizes[0][0], height / sizes[0][1], config.box
        box = box and Box(box.x * across, box.y * down, box.w * across, box.h * down)
        trials += [
            Trial(config.source, config.camera.model_copy(update=changes), box, one, seconds) for one in trackers
        ]
    return trials
