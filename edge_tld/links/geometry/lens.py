"""Between pixels and rays. A ray is right and down on a plane at unit distance in front of the lens."""

from __future__ import annotations

import importlib
import logging
import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from edge_tld.links.geometry.rotations import Array
from edge_tld.settings.links import LensSettings

log = logging.getLogger(__name__)

Size = tuple[int, int]

_SHAPE_TOLERANCE = 0.01
_NEWTON_STEPS = 3
_PIXEL_CENTRE = 0.5  # OpenCV counts from the middle of the first pixel, and a box from its corner
_ZOOMS_KEPT = 32
_NO_MOTION = np.zeros(3)


@dataclass(frozen=True)
class Projection:
    """A lens at one zoom and one size of picture. Both methods take and give rows of x and y."""

    focal: Array
    centre: Array
    distortion: Array | None = None
    fisheye: bool = False

    @property
    def matrix(self) -> Array:
        return np.array([[self.focal[0], 0, self.centre[0]], [0, self.focal[1], self.centre[1]], [0, 0, 1]])

    def rays(self, pixels: Array) -> Array:
        bent = (pixels - self.centre) / self.focal
        if self.distortion is None:
            return bent
        import cv2

        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        rays = np.asarray(undistort(bent[:, None], np.eye(3), self.distortion), float)[:, 0]
        # OpenCV's five iterations leave a wide lens's corners degrees out.
        for _ in range(0 if self.fisheye else _NEWTON_STEPS):
            reached, slopes = self._bend(rays)
            rays += np.linalg.solve(slopes, (bent - reached)[:, :, None])[:, :, 0]
        return rays

    def pixels(self, rays: Array) -> Array:
        if self.distortion is not None:
            import cv2

            if self.fisheye:
                rays = np.asarray(cv2.fisheye.distortPoints(rays[:, None], np.eye(3), self.distortion), float)[:, 0]
            else:
                rays, _ = self._bend(rays)
        return rays * self.focal + self.centre

    def _bend(self, rays: Array) -> tuple[Array, Array]:
        """The rays after distortion, and how each moves with its own x and y."""
        import cv2

        points = np.column_stack([rays, np.ones(len(rays))])
        bent, slopes = cv2.projectPoints(points, _NO_MOTION, _NO_MOTION, np.eye(3), self.distortion)
        return np.asarray(bent, float)[:, 0], np.asarray(slopes[:, 3:5], float).reshape(-1, 2, 2)


class Lens:
    """Remembers its zooms, because a frame may be older than the newest of them."""

    def __init__(self, settings: LensSettings) -> None:
        self._settings = settings
        self._size: Size | None = None
        self._as_configured: Projection | None = None
        self._zooms: deque[tuple[float, float]] = deque(maxlen=_ZOOMS_KEPT)  # when, and degrees across; newest first
        self._zooms.append((-math.inf, 0.0))
        if settings.distortion:
            importlib.import_module("cv2")  # now, or the first box would wait while it is read from the card

    def zoom(self, horizontal_fov: float, now: float) -> None:
        """Safe on any thread. Raises ValueError without a lens to zoom."""
        if not self._settings.is_known:
            raise ValueError("there is no lens to zoom: set horizontal_fov under [lens]")
        if horizontal_fov != self._zooms[0][1]:
            self._zooms.appendleft((now, horizontal_fov))

    def projection(self, size: Size, time: float) -> Projection | None:
        if size != self._size:
            self._as_configured, self._size = _configured(self._settings, size), size
        projection, zooms = self._as_configured, tuple(self._zooms)
        fov = next((fov for since, fov in zooms if since <= time), zooms[-1][1])
        if projection is None or not fov:
            return projection
        # A calibration's distortion holds at its own zoom alone.
        focal = projection.focal * _focal_length(size[0], fov) / projection.focal[0]
        return replace(projection, focal=focal, distortion=None)

    def horizontal_fov(self, size: Size, time: float) -> float | None:
        projection = self.projection(size, time)
        if projection is None:
            return None
        sides = projection.rays(np.array([[0, size[1] / 2], [size[0], size[1] / 2]]))
        return math.degrees(math.atan(sides[1, 0]) - math.atan(sides[0, 0]))


def _focal_length(pixels: int, fov: float) -> float:
    return pixels / 2 / math.tan(math.radians(fov) / 2)


def _configured(lens: LensSettings, size: Size) -> Projection | None:
    if lens.horizontal_fov:
        across = _focal_length(size[0], lens.horizontal_fov)
        down = _focal_length(size[1], lens.vertical_fov) if lens.vertical_fov else across
        return Projection(np.array([across, down]), np.array(size) / 2)
    if lens.camera_matrix is None or lens.calibrated_size is None:
        return None
    scale = np.divide(size, lens.calibrated_size)
    if abs(scale[0] / scale[1] - 1) > _SHAPE_TOLERANCE:
        log.error(
            "no angles and no steering: the picture is %dx%d, and the lens was calibrated at another shape, %dx%d",
            *size,
            *lens.calibrated_size,
        )
        return None
    matrix = np.reshape(lens.camera_matrix, (3, 3))
    distortion = np.array(lens.distortion) if lens.distortion else None
    return Projection(matrix.diagonal()[:2] * scale, (matrix[:2, 2] + _PIXEL_CENTRE) * scale, distortion, lens.fisheye)
