"""A camera that flies over the landscape after one vehicle."""

from __future__ import annotations

import math

import cv2
import numpy as np

from edge_tld.sources.scene.landscape import BREADTH, LENGTH, Landscape
from edge_tld.sources.scene.vehicles import SPRITE_SIZE, TARGET, TRAFFIC, RoadVehicle
from edge_tld.tracking.box import Box

_VIEW = (640, 480)  # the most ground that a frame shows at zoom 1
_LEAST_VISIBLE = 0.25
_SHOTS = np.array(
    [
        # seconds; where the target is across the frame, -1..1; the camera's offset across the road; zoom
        (0.0, -0.25, 0, 1.0),
        (3.0, 0.15, -35, 1.4),
        (5.0, -0.1, 10, 1.15),
        (8.0, 0.1, 40, 0.85),
        (9.0, 0.3, 25, 0.9),
        (10.8, 1.4, -10, 1.0),
        (11.3, 1.4, -20, 1.0),
        (13.2, 0.2, 20, 1.1),
        (15.0, -0.25, 0, 1.0),
    ]
)
_TARGET_POINTS = np.array([(x, y, 1) for x in np.linspace(-0.5, 0.5, 12) for y in np.linspace(-0.5, 0.5, 6)]).T
_TARGET_POINTS[:2] *= np.array(TARGET.size)[:, None]


def _similarity(scale: float, x: float = 0, y: float = 0, angle: float = 0) -> np.ndarray:
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]])


def _warp(image: np.ndarray, transform: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    # OpenCV puts a pixel's centre on the whole number, where a box has its corner.
    matrix = _similarity(1, -0.5, -0.5) @ transform @ _similarity(1, 0.5, 0.5)
    return cv2.warpAffine(image, matrix[:2], size, flags=cv2.INTER_LINEAR, borderMode=border)


class Scene:
    """A pickup drives through farmland, changes size, passes under trees, leaves the frame and returns.

    Any index is allowed: the scene repeats, with no jump, every `length` frames.
    """

    frame_rate = 30.0
    length = 450

    def __init__(self, size: tuple[int, int] = (640, 480), seed: int = 0) -> None:
        self.size = size
        self._scale = max(size[0] / _VIEW[0], size[1] / _VIEW[1])
        self._land = Landscape(min(math.ceil(2 * self._scale) / 2, 2.0), seed)
        self._sprite_scale = math.ceil(1.2 * self._scale)
        self._sprites = {vehicle: vehicle.sprite(self._sprite_scale) for vehicle in (*TRAFFIC, TARGET)}

    def frame(self, index: int) -> np.ndarray:
        """A new BGR picture."""
        phase = index % self.length / self.length
        camera = self._camera(phase)
        picture = _warp(self._land.ground, camera @ _similarity(1 / self._land.scale), self.size, cv2.BORDER_WRAP)
        for vehicle in self._sprites:
            self._draw(picture, vehicle, phase, camera)
        return picture

    def truth(self, index: int) -> Box | None:
        """The target's whole box, or None when less than a quarter of it can be seen."""
        phase = index % self.length / self.length
        on_ground = TARGET.pose(phase) @ _TARGET_POINTS
        x, y, _ = self._camera(phase) @ on_ground
        columns, rows, _ = np.floor(on_ground * self._land.scale).astype(int)
        uncovered = self._land.canopy[rows, columns % self._land.canopy.shape[1], 0] < 128
        inside = (x >= 0) & (x < self.size[0]) & (y >= 0) & (y < self.size[1])
        if np.mean(uncovered & inside) < _LEAST_VISIBLE:
            return None
        return Box(float(x.min()), float(y.min()), float(np.ptp(x)), float(np.ptp(y)))

    def _camera(self, phase: float) -> np.ndarray:
        """The 3x3 transform from the ground to the frame."""
        seconds = phase * self.length / self.frame_rate
        shot = int(np.searchsorted(_SHOTS[:, 0], seconds, side="right"))
        before, after = _SHOTS[shot - 1], _SHOTS[shot]
        eased = (1 - math.cos(math.pi * (seconds - before[0]) / (after[0] - before[0]))) / 2
        _, across, aside, zoom = before + (after - before) * eased
        turn, scale, (width, height) = 2 * math.pi * phase, self._scale * zoom, self.size
        x = phase * LENGTH - across * width / 2 / scale + 1.5 * math.sin(17 * turn)
        y = BREADTH / 2 + aside + 2 * math.sin(11 * turn)
        return _similarity(scale, width / 2, height / 2, 0.04 * math.sin(3 * turn)) @ _similarity(1, -x, -y)

    def _draw(self, picture: np.ndarray, vehicle: RoadVehicle, phase: float, camera: np.ndarray) -> None:
        pose = vehicle.pose(phase)
        pose[0, 2] -= LENGTH * round(pose[0, 2] / LENGTH - phase)  # the lap nearest the camera
        x, y, _ = camera @ pose[:, 2]
        reach = math.hypot(*SPRITE_SIZE) * math.hypot(*camera[0, :2])
        left, top, w, h = map(int, Box.around(x, y, reach, reach).intersection(Box(0, 0, *self.size)))
        if w == 0 or h == 0:
            return
        view = _similarity(1, -left, -top) @ camera
        centred = _similarity(1 / self._sprite_scale, -SPRITE_SIZE[0] / 2, -SPRITE_SIZE[1] / 2)
        sprite = _warp(self._sprites[vehicle], view @ pose @ centred, (w, h), cv2.BORDER_CONSTANT)
        canopy = _warp(self._land.canopy, view @ _similarity(1 / self._land.scale), (w, h), cv2.BORDER_WRAP)
        sprite = cv2.multiply(sprite, cv2.merge([255 - canopy] * 4), scale=1 / 255)
        part = picture[top : top + h, left : left + w]
        behind = cv2.multiply(part, cv2.merge([255 - sprite[..., 3]] * 3), scale=1 / 255)
        part[:] = cv2.add(behind, cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR))
