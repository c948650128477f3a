"""A long-term single-object tracker for small drones and robots.

tracker = Tracker()
tracker.init(first_frame, (x, y, w, h))
for frame in frames:
    box = tracker.update(frame).box  # None while the target is not seen
"""

import importlib
from typing import TYPE_CHECKING

from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.result import Result

if TYPE_CHECKING:
    from edge_tld.opencv_style import OpenCVTracker
    from edge_tld.tracker import Tracker
    from edge_tld.tracking.fitting import fit_box

__all__ = ["Box", "Frame", "OpenCVTracker", "Result", "Tracker", "TrackerConfig", "fit_box"]

_COMPILED = {
    "Tracker": "edge_tld.tracker",
    "OpenCVTracker": "edge_tld.opencv_style",
    "fit_box": "edge_tld.tracking.fitting",
}


def __getattr__(name: str) -> object:
    """These load their kernels, or compile them, which `edge-tld --help` should not wait for."""
    if name not in _COMPILED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_COMPILED[name]), name)
