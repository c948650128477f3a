"""What a trial's process sends back: one row of times for each frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

STAGES = ("predict", "follow", "verify", "detect", "train", "learn")
ROW = np.dtype([(name, np.float32) for name in ("searching", "latency", "tracker", "send", *STAGES)])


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
