"""What a link asks of a socket or serial port."""

from __future__ import annotations

import select
from typing import Protocol

READ_SIZE = 512


class Port(Protocol):
    """An open port. Nothing but `close` blocks, and OSError means that it must be opened again."""

    @property
    def fault(self) -> str | None:
        """A trouble that opening it again would not cure."""

    def fileno(self) -> int: ...

    def ready(self, now: float) -> bool:
        """Whether what was written has left, so that a new message would not wait behind it."""

    def write(self, messages: list[bytes], now: float) -> None: ...

    def read(self) -> list[bytes]:
        """Datagrams or pieces of a stream, up to about READ_SIZE bytes. Call it only when the port is readable."""

    def close(self) -> None: ...


def writable(descriptor: int, timeout: float | None = 0.0) -> bool:
    return bool(select.select([], [descriptor], [], timeout)[1])


def readable(descriptor: int, timeout: float | None = 0.0) -> bool:
    return bool(select.select([descriptor], [], [], timeout)[0])
