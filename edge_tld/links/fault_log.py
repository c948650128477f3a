"""Log lines about a link's faults, few enough for a journal on an SD card."""

from __future__ import annotations

import logging

log = logging.getLogger(__name__)

_SETTLED_SECONDS = 5.0


class FaultLog:
    """Logs each different fault once, until the link has worked for a while."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._logged: set[str] = set()
        self._faulty_at = 0.0

    @property
    def settled(self) -> bool:
        return not self._logged

    def note(self, fault: str | None, now: float) -> None:
        if fault is not None:
            self._faulty_at = now
            if fault not in self._logged:
                self._logged.add(fault)
                log.warning("%s: %s", self._name, fault)
        elif self._logged and now - self._faulty_at > _SETTLED_SECONDS:
            self._logged.clear()
            log.info("%s: working again", self._name)


def describe(error: OSError) -> str:
    return error.strerror or str(error)
