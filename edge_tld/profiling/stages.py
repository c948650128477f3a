"""A tracker whose parts are timed. The ordinary one has no clock in it, and so pays nothing."""

from __future__ import annotations

import dataclasses
import time
from typing import Any

from edge_tld.profiling.plan import STAGES
from edge_tld.tracker import Tracker
from edge_tld.tracking.config import TrackerConfig

_STAGE_OF_PART = {
    "follower": "follow",
    "integrator": "verify",
    "search": "detect",
    "detector": "detect",
    "experts": "learn",
}
_STAGE_OF_METHOD = {"update": "train"}


class _Timed:
    """Stands in for a part, and adds the time of each call to its stage. Calls between parts do not pass here."""

    def __init__(self, part: object, stage: str, seconds: list[float]) -> None:
        self._part, self._stage, self._seconds = part, stage, seconds

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._part, name)
        if not callable(method):
            return method
        seconds, stage = self._seconds, STAGES.index(_STAGE_OF_METHOD.get(name, self._stage))

        def timed(*arguments: object, **keywords: object) -> object:
            started = time.perf_counter()
            result = method(*arguments, **keywords)
            seconds[stage] += time.perf_counter() - started
            return result

        setattr(self, name, timed)
        return timed


class TimedTracker(Tracker):
    def __init__(self, config: TrackerConfig | None = None) -> None:
        super().__init__(config)
        self._seconds = [0.0] * len(STAGES)

    def take_stage_seconds(self) -> list[float]:
        """The time in each of STAGES since this was last asked."""
        taken, self._seconds[:] = self._seconds[:], [0.0] * len(STAGES)
        return taken

    def _build(self, *arguments: Any) -> None:
        super()._build(*arguments)
        self._parts = dataclasses.replace(
            self._parts,
            **{name: self._timed(getattr(self._parts, name), stage) for name, stage in _STAGE_OF_PART.items()},
        )
        self._motion = self._timed(self._motion, "predict")

    def _timed(self, part: object, stage: str) -> Any:
        return _Timed(part, stage, self._seconds)
