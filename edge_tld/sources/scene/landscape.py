"""The ground of the generated scene: a strip of farmland whose two ends join, with a road along it.

Positions are in ground units, of which a 640x480 frame sees 640 across at normal height.
"""

from __future__ import annotations

import math
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

Colour = tuple[float, ...]

LENGTH, BREADTH = 1680, 840
LANE = 19  # from the middle of the road to the middle of a lane
WOOD = (590, 750)  # the stretch of road that trees cover

_CROPS = ((74, 138, 104), (96, 168, 150), (122, 186, 206), (84, 116, 146), (66, 120, 78), (108, 160, 178))
_ROOFS = ((76, 92, 158), (132, 126, 122), (88, 104, 138), (196, 198, 200))
_LEAVES = ((40, 84, 44), (44, 98, 62), (36, 74, 46))
_FIELD_EDGES = (0, 250, 470, 800, 1010, 1230, 1460, LENGTH)
_FARMS = ((130, -125), (345, 135), (905, -120), (1120, 130), (1560, 125))
_SUBPIXEL_BITS = 4


def road_y(x: float) -> float:
    return BREADTH / 2 + 18 * math.sin(4 * math.pi * x / LENGTH)


def road_heading(x: float) -> float:
    return math.atan(road_y(x + 0.5) - road_y(x - 0.5))


def _shade(colour: Colour, factor: float) -> Colour:
    return tuple(channel * factor for channel in colour)


class Canvas:
    """Smooth drawing in ground units. With a `period`, what leaves one end enters at the other."""

    def __init__(self, size: tuple[int, int], scale: float, channels: int, period: int | None = None) -> None:
        self.image = np.zeros((round(size[1] * scale), round(size[0] * scale), channels), np.uint8)
        self._scale = scale
        self._shifts = (0,) if period is None else (-period, 0, period)

    def polygon(self, points: ArrayLike, colour: Colour) -> None:
        for copy in self._copies(points):
            cv2.fillPoly(self.image, [copy], colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def rectangle(self, x: float, y: float, w: float, h: float, colour: Colour) -> None:
        self.polygon([(x, y), (x + w, y), (x + w, y + h), (x, y + h)], colour)

    def line(self, points: ArrayLike, width: float, colour: Colour) -> None:
        thickness = max(round(width * self._scale), 1)
        for copy in self._copies(points):
            cv2.polylines(self.image, [copy], False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        """The trees are thousands of these, so it uses no arrays, and leaves out the copies that cannot be seen."""
        unit, width = 2**_SUBPIXEL_BITS, self.image.shape[1] / self._scale
        pixels, row = round(radius * self._scale * unit), round((y * self._scale - 0.5) * unit)
        for shift in self._shifts:
            if -2 * radius < x + shift < width + 2 * radius:
                column = round(((x + shift) * self._scale - 0.5) * unit)
                cv2.circle(self.image, (column, row), pixels, colour, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _copies(self, points: ArrayLike) -> np.ndarray:
        shifted = np.add(points, [[(shift, 0)] for shift in self._shifts])
        return np.rint((shifted * self._scale - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)


class Landscape:
    """`ground` is the picture and `canopy` the mask of what hides a vehicle, both at `scale` pixels a unit."""

    def __init__(self, scale: float, seed: int) -> None:
        self.scale = scale
        self._random = np.random.default_rng(seed)
        self._ground = Canvas((LENGTH, BREADTH), scale, 3, LENGTH)
        self._canopy = Canvas((LENGTH, BREADTH), scale, 1, LENGTH)
        self.ground, self.canopy = self._ground.image, self._canopy.image
        trees = self._draw_fields()
        for x, side in _FARMS:
            trees += self._draw_farm(x, side)
        self._draw_road()
        self._draw_trees([(x, y) for x, y in trees if abs(y - road_y(x)) > 72] + self._plant_wood())
        self._weather()

    def _draw_fields(self) -> list[tuple[float, float]]:
        """Returns where trees grow in the hedges."""
        random, trees, hedges = self._random, [], []
        for left, right in pairwise(_FIELD_EDGES):
            rows = (-10, random.uniform(150, 260), BREADTH / 2, random.uniform(580, 690), BREADTH + 10)
            for top, bottom, crop in zip(rows, rows[1:], random.permutation(len(_CROPS)), strict=False):
                corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
                corners[:, 0] += (corners[:, 1] - BREADTH / 2) * 0.14
                self._draw_crop(np.roll(corners, random.integers(2), axis=0), _CROPS[crop])
                hedges.append(corners[[3, 0, 1]])
        for hedge in hedges:
            self._ground.line(hedge, 4, (48, 92, 62))
            for start, end in pairwise(hedge):
                trees += [tuple(start + (end - start) * part) for part in random.random(random.integers(6))]
        return trees

    def _draw_crop(self, corners: np.ndarray, colour: Colour) -> None:
        colour = _shade(colour, self._random.uniform(0.9, 1.08))
        self._ground.polygon(corners, colour)
        a, b, c, d = corners
        for part in np.linspace(0, 1, int(math.dist(a, b) / self._random.uniform(7, 13)))[1:-1]:
            furrow = _shade(colour, self._random.uniform(0.85, 0.94))
            self._ground.line([a + (b - a) * part, d + (c - d) * part], 1.5, furrow)

    def _draw_farm(self, x: float, side: float) -> list[tuple[float, float]]:
        """Returns where trees grow around the yard."""
        ground, random, y = self._ground, self._random, road_y(x) + side
        ground.line([(x, road_y(x)), (x + 4, y)], 16, (142, 164, 176))
        ground.rectangle(x - 62, y - 42, 128, 84, (142, 164, 176))
        for left, top in ((x - 54, y - 34), (x + 12, y - 20)):
            w, h = random.uniform(36, 48), random.uniform(34, 54)
            roof = _ROOFS[random.integers(len(_ROOFS))]
            ground.rectangle(left + 5, top + 5, w, h, (78, 90, 96))
            ground.rectangle(left, top, w, h, _shade(roof, 0.78))
            ground.rectangle(left, top, w / 2, h, roof)
            ground.rectangle(left + w * 0.6, top + h * 0.25, 5, 6, (60, 60, 66))
        return [(x + random.choice((-78, 84)), y + random.uniform(-45, 45)) for _ in range(4)]

    def _draw_road(self) -> None:
        def course(offset: float, start: float = 0, end: float = LENGTH) -> list[tuple[float, float]]:
            return [(x, road_y(x) + offset) for x in np.linspace(start, end, int((end - start) / 12) + 2)]

        self._ground.line(course(0), 4 * LANE + 24, (84, 128, 108))
        self._ground.line(course(0), 4 * LANE + 10, (132, 148, 156))
        self._ground.line(course(0), 4 * LANE + 4, (92, 90, 90))
        for side in (-1, 1):
            for wheel in (-8, 8):
                self._ground.line(course(side * LANE + wheel), 5, (86, 84, 84))
            self._ground.line(course(side * (2 * LANE - 1)), 1, (200, 204, 204))
        for x in range(0, LENGTH, 56):
            self._ground.line(course(0, x, x + 24), 1.4, (214, 220, 222))

    def _plant_wood(self) -> list[tuple[float, float]]:
        # A jittered grid, close enough to leave no gap over the road.
        return [
            (x + self._random.uniform(-4, 4) + 14 * math.sin(across / 45), road_y(x) + across + self._random.normal())
            for x in range(WOOD[0] + 12, WOOD[1], 19)
            for across in range(-152, 153, 19)
            if abs(across) < 50 or self._random.random() > abs(across) / 190
        ]

    def _draw_trees(self, places: list[tuple[float, float]]) -> None:
        random = self._random
        trees = [(x, y, random.uniform(16, 23)) for x, y in random.permutation(places).tolist()]
        for x, y, radius in trees:
            self._ground.disc(x + 6, y + 6, radius, (38, 58, 44))
        for x, y, radius in trees:
            leaves = _LEAVES[random.integers(len(_LEAVES))]
            self._ground.disc(x, y, radius, _shade(leaves, 0.8))
            self._canopy.disc(x, y, radius, (255,))
            for dx, dy in random.normal(0, 0.36, (22, 2)).clip(-0.62, 0.62).tolist():
                sunlit = _shade(leaves, 1.2 - 0.42 * (dx + dy) + random.uniform(-0.12, 0.12))
                self._ground.disc(x + dx * radius, y + dy * radius, radius * random.uniform(0.16, 0.32), sunlit)

    def _weather(self) -> None:
        """Mottle the flat colours with a tile of noise, which keeps the two ends joined."""
        side = self.ground.shape[1] // 4
        tile = np.ones((side, side), np.float32)
        for cells, strength in ((6, 0.045), (30, 0.025), (210, 0.04)):
            noise = np.pad(self._random.normal(0, strength, (cells, cells)).astype(np.float32), 2, "wrap")
            step = cells / side
            stretch = np.array([[step, 0, 2], [0, step, 2]])
            tile += cv2.warpAffine(noise, stretch, (side, side), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        gain = cv2.cvtColor(cv2.convertScaleAbs(tile, alpha=128), cv2.COLOR_GRAY2BGR)
        for top in range(0, self.ground.shape[0] - side + 1, side):
            for left in range(0, 4 * side, side):
                part = self.ground[top : top + side, left : left + side]
                part[:] = cv2.multiply(part, gain, scale=1 / 128)
