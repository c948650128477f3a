"""The LBP paper's Kalman filter on [x, y, w, h, vx, vy].

The two axes are independent and share one covariance, so the matrices reduce to a few numbers.
Noise is in box sides, which makes the gains the same for a target of any size.
"""

from __future__ import annotations

from edge_tld.tracking.box import Pose, make

MEASUREMENT = 0.05**2
ACCELERATION = 12.0  # spectral density, in sides squared per second cubed
GROWTH = 0.3**2  # of the width and height, per second
FIRST_SPEED = 3.0**2


class Kalman:
    def __init__(self, pose: Pose) -> None:
        self.restart(pose)

    def restart(self, pose: Pose) -> None:
        self.pose, self.velocity = pose, 0j
        self._pp, self._pv, self._vv, self._ss = MEASUREMENT, 0.0, FIRST_SPEED, MEASUREMENT

    def predict(self, seconds: float) -> None:
        t, pose, travel = seconds, self.pose, self.velocity * seconds
        self.pose = pose.at(pose.x + travel.real, pose.y + travel.imag)
        self._pp += t * (2 * self._pv + t * (self._vv + t * ACCELERATION / 3))
        self._pv += t * (self._vv + t * ACCELERATION / 2)
        self._vv += t * ACCELERATION
        self._ss += t * GROWTH

    def place(self, pose: Pose, velocity: complex) -> None:
        """The control input: the state after a known motion, such as the camera's."""
        self.pose, self.velocity = pose, velocity

    def correct(self, pose: Pose) -> None:
        was = self.pose
        dx, dy = pose.x - was.x, pose.y - was.y
        kp, kv = self._pp / (self._pp + MEASUREMENT), self._pv / (self._pp + MEASUREMENT)
        ks = self._ss / (self._ss + MEASUREMENT)
        w, h = was.w + ks * (pose.w - was.w), was.h + ks * (pose.h - was.h)
        self.pose = make(Pose, (was.x + kp * dx, was.y + kp * dy, w, h, pose.angle))
        self.velocity += kv * (dx + 1j * dy)
        self._pp, self._pv, self._vv = (1 - kp) * self._pp, (1 - kp) * self._pv, self._vv - kv * self._pv
        self._ss *= 1 - ks
