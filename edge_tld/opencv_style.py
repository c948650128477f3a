"""The tracker behind OpenCV's two calls, so that moving over is a one-line change."""

from __future__ import annotations

import numpy as np

from edge_tld.tracker import Tracker
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.inputs import BoxLike


class OpenCVTracker:
    """Stands in for `cv2.TrackerCSRT.create()` and its kin."""

    def __init__(self, config: TrackerConfig | None = None) -> None:
        self.tracker = Tracker(config)

    def init(self, frame: np.ndarray, box: BoxLike) -> None:
        self.tracker.init(frame, box)

    def update(self, frame: np.ndarray) -> tuple[bool, tuple[int, int, int, int]]:
        """Whether the target is seen, and its box in whole pixels: all zero if it is not."""
        box = self.tracker.update(frame).box
        if box is None:
            return False, (0, 0, 0, 0)
        return True, (round(box.x), round(box.y), round(box.w), round(box.h))
