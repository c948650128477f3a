"""Waits between attempts at something that keeps failing."""

from __future__ import annotations


class Backoff:
    """Delays in seconds that double from `first` up to `longest`."""

    def __init__(self, first: float = 0.1, longest: float = 2.0) -> None:
        self._first = first
        self._longest = longest
        self._delay = first

    def next_delay(self) -> float:
        """How long to wait after one more failure."""
        delay, self._delay = self._delay, min(2 * self._delay, self._longest)
        return delay

    def reset(self) -> None:
        self._delay = self._first
