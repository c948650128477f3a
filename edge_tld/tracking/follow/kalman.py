"""The LBP paper's Kalman filter on [x, y, w, h, vx, vy].

The two axes are independent and share one covariance, so the matrices reduce to a few numbers.
Noise is in box sides, which makes the gains the same for a target of any size.
"""

from __future__ import annotations

from edge_tld.tracking.box import Box

MEASUREMENT = 0.05**2
ACCELERATION = 12.0  # spectral density, in sides squared per second cubed
GROWTH = 0.3**2  # of the width and height, per second
FIRST_SPEED = 3.0**2


class Kalman:
    def __init__(self, box: Box) -> None:
        self.restart(box)

    def restart(self, box: Box) -> None:
        self._x, self._y = box.centre
        self._w, self._h = box.w, box.h
        self.vx = self.vy = 0.0
        self._pp, self._pv, self._vv, self._ss = MEASUREMENT, 0.0, FIRST_SPEED, MEASUREMENT

    @property
    def box(self) -> Box:
        return Box.around(self._x, self._y, self._w, self._h)

    def predict(self, seconds: float) -> None:
        t = seconds
        self.move(self.vx * t, self.vy * t)
        self._pp += t * (2 * self._pv + t * (self._vv + t * ACCELERATION / 3))
        self._pv += t * (self._vv + t * ACCELERATION / 2)
        self._vv += t * ACCELERATION
        self._ss += t * GROWTH

    def move(self, dx: float, dy: float) -> None:
        """The control input: a known motion, such as the camera's."""
        self._x += dx
        self._y += dy

    def correct(self, box: Box) -> None:
        x, y = box.centre
        dx, dy = x - self._x, y - self._y
        kp, kv = self._pp / (self._pp + MEASUREMENT), self._pv / (self._pp + MEASUREMENT)
        ks = self._ss / (self._ss + MEASUREMENT)
        self.move(kp * dx, kp * dy)
        self.vx, self.vy = self.vx + kv * dx, self.vy + kv * dy
        self._w, self._h = self._w + ks * (box.w - self._w), self._h + ks * (box.h - self._h)
        self._pp, self._pv, self._vv = (1 - kp) * self._pp, (1 - kp) * self._pv, self._vv - kv * self._pv
        self._ss *= 1 - ks
