"""A generated aerial scene with known truth, for the demo, the profiler and tests."""

from __future__ import annotations

import math

from edge_tld.sources.playback import index_at
from edge_tld.sources.scene.flight import Scene
from edge_tld.tracking.frame import Frame

__all__ = ["Scene", "SceneRecording"]


class SceneRecording:
    """The scene, without end."""

    frame_count = None
    frame_rate = Scene.frame_rate
    duration = math.inf

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._index = -1

    def seek(self, seconds: float) -> None:
        self._index = index_at(seconds, self.frame_rate) - 1

    def step(self) -> float:
        self._index += 1
        return self._index / self.frame_rate

    def decode(self) -> Frame:
        return Frame(self._scene.frame(self._index))

    def close(self) -> None:
        """The scene holds only memory."""
