"""The vehicles of the generated scene, seen from above and facing right."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_tld.sources.scene.landscape import LANE, LENGTH, Canvas, Colour, road_heading, road_y

SPRITE_SIZE = (72, 44)  # ground units, with room for the shadow
_GLASS = (58, 46, 38, 255)


@dataclass(frozen=True)
class RoadVehicle:
    colour: Colour
    size: tuple[float, float]
    start: float  # along the road
    laps: int  # in one loop of the scene; negative in the oncoming lane
    loaded: bool = False  # a pickup with crates, in place of a car

    def pose(self, phase: float) -> np.ndarray:
        """The 3x3 transform from the vehicle's own centred coordinates to the ground, `phase` loops in."""
        x = self.start + self.laps * phase * LENGTH
        heading = road_heading(x) + (math.pi if self.laps < 0 else 0)
        cos, sin = math.cos(heading), math.sin(heading)
        return np.array([[cos, -sin, x], [sin, cos, road_y(x) + math.copysign(LANE, self.laps)], [0, 0, 1]])

    def sprite(self, scale: float) -> np.ndarray:
        """BGRA with the colours already multiplied by alpha, at `scale` pixels a unit."""
        canvas = Canvas(SPRITE_SIZE, 4 * scale, 4)
        centre, half = np.divide(SPRITE_SIZE, 2), np.divide(self.size, 2)

        def panel(outline: list[tuple[float, float]], colour: Colour, offset: float = 0) -> None:
            """One side's outline, in -1..1 of the body, is mirrored to the other."""
            points = np.array(outline + [(x, -y) for x, y in reversed(outline)])
            canvas.polygon(centre + points * half + offset, colour)

        paint, bright = (*self.colour, 255), (*(min(channel * 1.1 + 18, 255) for channel in self.colour), 255)
        body = [(-1, 0.75), (-0.92, 1), (0.78, 1), (0.95, 0.8), (1, 0.4)]
        panel(body, (0, 0, 0, 130), offset=math.copysign(3, self.laps))
        panel(body, paint)
        panel([(0.58, 0.55), (0.92, 0.42)], bright)
        if self.loaded:
            panel([(-0.1, 0.86), (0.46, 0.86), (0.56, 0.4)], _GLASS)
            panel([(-0.06, 0.72), (0.3, 0.72)], (240, 242, 244, 255))
            panel([(-0.92, 0.78), (-0.18, 0.78)], (38, 42, 62, 255))
            for corner, colour in (((-0.86, -0.62), (70, 200, 240, 255)), ((-0.54, -0.05), (200, 140, 60, 255))):
                (x, y), (w, h) = centre + corner * half, (0.3, 0.68) * half
                canvas.rectangle(x, y, w, h, colour)
        else:
            panel([(-0.76, 0.5), (-0.68, 0.84), (0.4, 0.84), (0.5, 0.4)], _GLASS)
            panel([(-0.5, 0.68), (0.2, 0.68)], bright)
        for side in (-1, 1):
            x, y = centre + (0.89, 0.66 * side) * half
            canvas.disc(x, y, 1.8, (220, 245, 250, 255))
        return cv2.resize(canvas.image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)


TARGET = RoadVehicle((36, 66, 214), (58, 28), start=0, laps=1, loaded=True)
TRAFFIC = (
    RoadVehicle((206, 206, 204), (50, 24), start=-170, laps=1),
    RoadVehicle((150, 92, 40), (50, 24), start=215, laps=1),
    RoadVehicle((60, 190, 216), (46, 23), start=130, laps=-1),
    RoadVehicle((52, 56, 150), (50, 24), start=690, laps=-1),
    RoadVehicle((150, 150, 146), (54, 25), start=1180, laps=-1),
)
