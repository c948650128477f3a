"""A long-term single-object tracker for small drones and robots."""

from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.result import Result

__all__ = ["Box", "Frame", "Result", "TrackerConfig"]
