"""Cuts a stream of bytes into lines."""

from __future__ import annotations

import re

LONGEST_MESSAGE = 1024


class LineSplitter:
    """Lines may end in CR, LF or both. One that is too long comes out cut short, but still too long."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        *lines, unfinished = re.split(rb"[\r\n]+", self._unfinished + data)
        self._unfinished = unfinished[-LONGEST_MESSAGE - 1 :]
        return [line for line in lines if line]
