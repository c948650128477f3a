"""What the loop asks of a source."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from edge_tld.tracking.frame import Frame


class SourceError(Exception):
    """A source that cannot work as named, such as a missing or damaged file. The message names the cause."""


class CutShortError(SourceError):
    """A video has given every frame that it has, and the rest of its file is missing."""


@dataclass(frozen=True, slots=True)
class Capture:
    frame: Frame  # valid until the next `read`
    time: float  # monotonic seconds, or the position in a file
    captured: float  # monotonic seconds


class Source(Protocol):
    @property
    def live(self) -> bool:
        """Whether frames come at their own pace, so that a slow reader drops some."""

    @property
    def frame_count(self) -> int | None: ...

    @property
    def frame_rate(self) -> float | None: ...

    @property
    def dropped(self) -> int: ...

    @property
    def fault(self) -> str | None:
        """Why there is no video now."""

    def read(self, timeout: float) -> Capture | None:
        """The next frame (the newest, if live), or None if none came in time. Raises EOFError at a file's end."""

    def close(self) -> None: ...
