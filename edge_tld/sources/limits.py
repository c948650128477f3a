"""The sizes of picture that a source may deliver."""

from __future__ import annotations

from edge_tld.sources.base import SourceError
from edge_tld.tracking.frame import MAX_SIDE, MIN_SIDE


def check_size(name: object, width: int, height: int) -> None:
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
        raise SourceError(f"{name} is {width}x{height}, but each side must be {MIN_SIDE} to {MAX_SIDE} pixels")
