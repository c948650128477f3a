"""Telling pictures of the present from old ones that a camera hands over as new."""

from __future__ import annotations

import math

import numpy as np

LATE_SECONDS = 0.4  # a frame older than this is never handed over


class Backlog:
    """After a stall, pipes, drivers and networks deliver what they held in a burst, with nothing to show its age."""

    _LONGEST = 1.0  # seconds, so that a stream that always comes in bursts is not shut out

    def __init__(self) -> None:
        self._last: float | None = None
        self._period = 0.0
        self._draining_until = -math.inf

    def holds(self, arrival: float) -> bool:
        """Whether the frame that arrived now is part of such a burst."""
        gap, self._last = 0.0 if self._last is None else arrival - self._last, arrival
        if self._period and gap > max(LATE_SECONDS, 3 * self._period):
            self._draining_until = arrival + self._LONGEST
            self._period *= 1.2  # in case the camera has slowed for good
        elif gap > 0.7 * self._period or arrival > self._draining_until:
            self._draining_until = -math.inf
            self._period += (gap - self._period) * (0.1 if self._period else 1.0)
        return arrival <= self._draining_until


class Repeats:
    """A sensor's noise never repeats, so a picture that does comes from a frozen driver or capture card."""

    def __init__(self) -> None:
        self._rows = np.empty(0)

    def holds(self, picture: np.ndarray) -> bool:
        """Whether this picture is the last one again. A flat one, as in the dark, may be."""
        rows = picture[:: max(len(picture) // 32, 1)]
        if np.array_equal(rows, self._rows):
            return bool(rows.min() != rows.max())
        self._rows = rows.copy()
        return False
