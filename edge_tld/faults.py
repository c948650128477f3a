"""For whatever may keep failing: when to try it again, and what to say about it."""

from __future__ import annotations

import logging

log = logging.getLogger(__name__)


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


class FaultLog:
    """Logs a lasting fault when it changes."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.fault: str | None = None

    def note(self, fault: str | None) -> None:
        if fault == self.fault:
            return
        self.fault = fault
        if fault is None:
            log.info("%s: working again", self._name, extra={"about": self._name})
        else:
            log.warning("%s: %s", self._name, fault, extra={"about": self._name})


def describe(error: BaseException) -> str:
    """Its cause, without the number and the file's name that OSError and FFmpeg's errors add."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
