"""Telling that a frame only repeats the last, as behind a thermal camera's shutter or a stalled link."""

from __future__ import annotations

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.result import Result

SAMPLES = 24  # each way, over two boxes
STILL = 0.02  # box sides


class Repeats:
    """Learning from repeats would make a perfect match seem usual, and the moving target a stranger afterwards.

    Pixels are compared only once the box has stopped, so a moving target costs nothing.
    """

    def __init__(self) -> None:
        self._pose: Pose | None = None
        self._pixels = b""
        self.seconds = 0.0  # for which the picture has stood, while the world may have moved on
        self._result: Result | None = None

    def standing_result(self, picture: Picture, seconds: float) -> Result | None:
        """The last result, if nothing around its box has changed."""
        if self._result and self._pose and self._sample(picture, self._pose) == self._pixels:
            self.seconds += seconds
            return self._result
        return None

    def note(self, picture: Picture, pose: Pose | None, result: Result) -> None:
        last, self._pose, self._result, self.seconds = self._pose, pose, None, 0.0
        if pose and (last is None or pose.distance(last) < STILL * pose.side):
            self._pixels, self._result = self._sample(picture, pose), result

    def _sample(self, picture: Picture, pose: Pose) -> bytes:
        return picture.colours(pose.scaled(2), SAMPLES, SAMPLES).tobytes()
