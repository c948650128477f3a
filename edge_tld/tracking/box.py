"""Boxes, and how they move. Pixel i spans [i, i+1), so a box's centre is x + w/2."""

from __future__ import annotations

import cmath
import math
from typing import Any, NamedTuple

# A named tuple from all its fields, in half the time that its class takes. A frame makes dozens.
make: Any = tuple.__new__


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
        return make(Box, (x, y, max(right - x, 0.0), max(bottom - y, 0.0)))

    def share_within(self, other: Box) -> float:
        _, _, w, h = self.intersection(other)
        return w * h / (self.w * self.h)

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        _, _, w, h = self.intersection(other)
        return w * h / (self.w * self.h + other.w * other.h - w * h)


class Pose(NamedTuple):
    """A box as the tracker holds it: by its centre, and turned clockwise by `angle` radians."""

    x: float
    y: float
    w: float
    h: float
    angle: float = 0.0

    @classmethod
    def of(cls, box: Box) -> Pose:
        return cls(*box.centre, box.w, box.h)

    @property
    def box(self) -> Box:
        """The upright box around the ellipse in it, since few targets fill their corners."""
        w, h = self.w, self.h
        if angle := self.angle:
            cosine, sine = math.cos(angle), math.sin(angle)
            w, h = math.hypot(w * cosine, h * sine), math.hypot(w * sine, h * cosine)
        return make(Box, (self.x - w / 2, self.y - h / 2, w, h))

    @property
    def side(self) -> float:
        return math.sqrt(self.w * self.h)

    def at(self, x: float, y: float) -> Pose:
        return make(Pose, (x, y, self.w, self.h, self.angle))

    def scaled(self, factor: float) -> Pose:
        return make(Pose, (self.x, self.y, self.w * factor, self.h * factor, self.angle))

    def turned(self, angle: float) -> Pose:
        return make(Pose, (self.x, self.y, self.w, self.h, math.remainder(self.angle + angle, math.tau)))

    def adjusted(self, across: float, down: float, wider: float = 0.0, taller: float = 0.0) -> Pose:
        """Moved along its own axes by shares of its size, and grown by logarithms."""
        w, h, angle = self.w, self.h, self.angle
        dx, dy = across * w, down * h
        if angle:
            cosine, sine = math.cos(angle), math.sin(angle)
            dx, dy = dx * cosine - dy * sine, dx * sine + dy * cosine
        if wider or taller:
            w, h = w * math.exp(wider), h * math.exp(taller)
        return make(Pose, (self.x + dx, self.y + dy, w, h, angle))

    def fitted_to(self, box: Box) -> Pose:
        """The pose at this angle whose upright box is nearest to the given one."""
        if not self.angle:
            return Pose.of(box)
        return self.at(*box.centre).scaled(box.side / self.box.side)

    def offset_to(self, x: float, y: float) -> tuple[float, float]:
        """Where a point lies along its own axes, in shares of its size."""
        dx, dy = x - self.x, y - self.y
        if angle := self.angle:
            cosine, sine = math.cos(angle), math.sin(angle)
            dx, dy = dx * cosine + dy * sine, dy * cosine - dx * sine
        return dx / self.w, dy / self.h

    def distance(self, other: Pose) -> float:
        return math.hypot(self.x - other.x, self.y - other.y)

    def overlap(self, other: Pose) -> float:
        if self.distance(other) > self.w + self.h + other.w + other.h:
            return 0.0
        return self.box.overlap(other.box)


class Similarity(NamedTuple):
    """A turn, a zoom and a shift of the picture: the point x + iy goes to `factor` times it, plus `shift`."""

    factor: complex = 1 + 0j
    shift: complex = 0j

    def carry(self, pose: Pose) -> Pose:
        centre = self.factor * complex(pose.x, pose.y) + self.shift
        return self.reshape(pose.at(centre.real, centre.imag))

    def reshape(self, pose: Pose) -> Pose:
        """Turned and zoomed where it stands."""
        return pose.scaled(abs(self.factor)).turned(cmath.phase(self.factor))
