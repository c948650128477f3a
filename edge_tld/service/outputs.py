"""Everything that a run writes to, taken together."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Protocol

from edge_tld.links.base import LinkHealth


class Output(Protocol):
    """A link, the web page, the video stream or a rendered file."""

    def health(self) -> LinkHealth: ...

    def close(self) -> None: ...


def have_all_ended(outputs: Sequence[Output]) -> bool:
    """Whether going on would reach nobody, as after `edge-tld run | head`."""
    return bool(outputs) and all(output.health().ended for output in outputs)


def close_all(outputs: Sequence[Output]) -> None:
    """Side by side, so that one stalled port does not use up the time that the others need."""
    closers = [threading.Thread(target=output.close, name="close") for output in outputs]
    for closer in closers:
        closer.start()
    for closer in closers:
        closer.join()
