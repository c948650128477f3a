"""Axis-aligned boxes. Pixel i spans [i, i+1), so a box's centre is x + w/2."""

from __future__ import annotations

import math
from typing import NamedTuple


class Box(NamedTuple):
    """Left, top, width and height in pixels. It may reach outside the frame."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> Box:
        """The box of this size that is centred on (x, y)."""
        return cls(x - w / 2, y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def side(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.w * self.h)

    def scaled(self, factor: float) -> Box:
        return Box.around(*self.centre, self.w * factor, self.h * factor)

    def moved(self, dx: float, dy: float) -> Box:
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def distance(self, other: Box) -> float:
        return math.dist(self.centre, other.centre)

    def intersection(self, other: Box) -> Box:
        """The part that both cover; it has no area if there is none."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.x + self.w, other.x + other.w), min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(right - x, 0.0), max(bottom - y, 0.0))

    def share_within(self, other: Box) -> float:
        _, _, w, h = self.intersection(other)
        return w * h / (self.w * self.h)

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        _, _, w, h = self.intersection(other)
        return w * h / (self.w * self.h + other.w * other.h - w * h)
