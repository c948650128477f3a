"""Where the target should be: the Kalman filter, and the camera's motion while the target is not seen."""

from __future__ import annotations

import math

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.camera import CameraMotion
from edge_tld.tracking.follow.kalman import Kalman
from edge_tld.tracking.parts import Verdict

LONGEST_STEP = 0.5  # seconds; no velocity holds for longer
JUMP = 1.5  # box sides from the prediction, beyond which a box starts a new track


class Motion:
    def __init__(self, box: Box, coast_seconds: float) -> None:
        self._kalman, self._camera = Kalman(box), CameraMotion()
        self._coast_seconds = coast_seconds
        self._time = self._seen_at = 0.0
        self._seen = True

    @property
    def box(self) -> Box:
        return self._kalman.box

    @property
    def coasting(self) -> bool:
        return self._time - self._seen_at <= self._coast_seconds

    def start(self, picture: Picture) -> None:
        self._camera.glance(picture, self._time)

    def predict(self, seconds: float) -> tuple[float, float]:
        """Step on, and return how far a target that was seen in the last frame should have moved."""
        self._time += min(seconds, self._coast_seconds + LONGEST_STEP)
        if not (self._seen or self.coasting):
            return 0.0, 0.0
        step = min(seconds, LONGEST_STEP)
        self._kalman.predict(step)
        return (self._kalman.vx * step, self._kalman.vy * step) if self._seen else (0.0, 0.0)

    def expect(self, picture: Picture, seen: bool) -> Box:
        if not seen and self.coasting:
            self._kalman.move(*self._camera.surprise(picture, self._time))
        return self._kalman.box

    def correct(self, picture: Picture, verdict: Verdict) -> None:
        box = verdict.box
        if box is not None:
            if verdict.jumped or not (self._seen or self._continues(box)):
                self._kalman.restart(box)
            else:
                self._kalman.correct(box)
            self._camera.glance(picture, self._time)
            self._seen_at = self._time
        self._seen = box is not None

    def forget_position(self) -> None:
        self._seen, self._seen_at = False, -math.inf

    def rescale(self, across: float, down: float) -> None:
        """The frame's size has changed by these factors. Pixels stay square, so the box keeps its shape."""
        box = self.box
        self._kalman.restart(Box.around(box.centre[0] * across, box.centre[1] * down, box.w, box.h).scaled(across))

    def _continues(self, box: Box) -> bool:
        return self.coasting and box.distance(self.box) < JUMP * box.side
