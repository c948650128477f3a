"""What the loop asks of a link, and a link of its format."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from edge_tld.report import Report

Ending = Literal["reader-left", "failed"]


@dataclass(frozen=True)
class AutopilotFacts:
    system_id: int
    name: str  # of its firmware
    version: tuple[int, ...] | None
    parameters: dict[str, float]  # those that the outputs depend on


@dataclass(frozen=True)
class LinkHealth:
    name: str
    fault: str | None  # None while it works
    sent: int
    skipped: int
    ended: Ending | None = None  # set once the link will never send again
    autopilot: AutopilotFacts | None = None


class Link(Protocol):
    def send(self, report: Report) -> None:
        """Never raises; with a live source it never blocks."""

    def health(self) -> LinkHealth: ...

    def close(self) -> None:
        """Sends what is still owed, within half a second."""


class RecorderControl(Protocol):
    """The flight recorder, as a ground station works it. Safe on any thread, and never blocks."""

    @property
    def recording(self) -> bool: ...

    @property
    def seconds(self) -> float:
        """Since this recording began."""

    def start(self) -> None: ...

    def stop(self) -> None: ...


@dataclass(frozen=True)
class StreamAnnouncement:
    """The RTP/H.264 stream that MAVLink links announce."""

    port: int
    frame_rate: float
    bitrate: int  # bits a second
    size: Callable[[tuple[int, int]], tuple[int, int]]  # of its pictures, given that of the tracker's frames
    overlay: bool = False  # the box is drawn into the pictures


class Session(Protocol):
    """One side of a conversation, with no I/O and no clock of its own. Calls never overlap."""

    @property
    def sent(self) -> int:
        """How many reports have been taken."""

    @property
    def owes(self) -> bool:
        """Whether a message has yet to be taken."""

    @property
    def fault(self) -> str | None: ...

    @property
    def autopilot(self) -> AutopilotFacts | None: ...

    def offer(self, report: Report, now: float) -> None: ...

    def take(self, now: float) -> list[bytes]:
        """The messages to send, encoded only now that the port is ready, so that none grows old in a queue."""

    def receive(self, data: bytes, now: float) -> None: ...

    def restart(self) -> None:
        """The port has been opened; anything that was under way in either direction is gone."""

    def finish(self, now: float) -> None:
        """No more reports will come."""
