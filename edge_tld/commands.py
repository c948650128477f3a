"""Requests that flow back to the loop through one queue, and are applied between frames."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from edge_tld.tracking.box import Box

Reply = Callable[[str | None], None]  # called once, on any thread: None when done, else why it was refused


@dataclass(frozen=True, kw_only=True)
class Command:
    reply: Reply | None = field(default=None, compare=False)

    def answer(self, refusal: str | None = None) -> None:
        if self.reply is not None:
            self.reply(refusal)


@dataclass(frozen=True)
class Select(Command):
    box: Box
    fractions: bool = False  # the box is in fractions of the frame, not pixels
    seen_at: float | None = None  # `Report.captured` of the picture that it was drawn on; None for the newest


@dataclass(frozen=True)
class SelectPoint(Command):
    """A tap or click, in fractions of the frame."""

    x: float
    y: float
    radius: float | None = None  # a fraction of the width; None for the configured size
    seen_at: float | None = None


@dataclass(frozen=True)
class Stop(Command):
    pass


@dataclass(frozen=True)
class Save(Command):
    name: str | None = None


Submit = Callable[[Command], None]  # safe on any thread, and never blocks; a full queue refuses through `reply`
