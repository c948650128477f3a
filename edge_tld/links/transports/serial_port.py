"""A serial port. pyserial sets it up, but its writes block or spin, so ours go straight to the descriptor."""

from __future__ import annotations

import errno
import os
import termios
from contextlib import suppress
from pathlib import Path

import serial

from edge_tld.links.pacing import seconds_on_wire
from edge_tld.links.transports.port import READ_SIZE, writable

_DRAIN_MARGIN_SECONDS = 0.2
_REASONS = {
    errno.ENOENT: "no such port; is it plugged in?",
    errno.EACCES: "permission denied; is this user in the dialout group?",
    errno.EWOULDBLOCK: "another program has the port",
}


class SerialPort:
    fault = None

    def __init__(self, path: Path, baud: int) -> None:
        try:
            self._serial = serial.Serial(str(path), baud, timeout=0, exclusive=True)
        except (OSError, ValueError, termios.error) as error:
            raise OSError(_REASONS.get(getattr(error, "errno", 0), str(error))) from error
        self._descriptor: int = self._serial.fileno()
        self._baud = baud
        self._unwritten = b""
        self._drained_by = 0.0

    def fileno(self) -> int:
        return self._descriptor

    def ready(self, now: float) -> bool:
        if self._unwritten:
            self._write_some(now)
        if self._serial.out_waiting:
            if now > self._drained_by:
                # The driver would deliver these bytes however old they grew; closing discards them.
                raise OSError("the other end takes no data")
            return False
        return not self._unwritten and writable(self._descriptor)

    def write(self, messages: list[bytes], now: float) -> None:
        self._unwritten = b"".join(messages)
        self._write_some(now)

    def _write_some(self, now: float) -> None:
        try:
            written = os.write(self._descriptor, self._unwritten)
        except BlockingIOError:
            return
        self._unwritten = self._unwritten[written:]
        self._drained_by = now + seconds_on_wire(written, self._baud) + _DRAIN_MARGIN_SECONDS

    def read(self) -> list[bytes]:
        try:
            data = os.read(self._descriptor, READ_SIZE)
        except BlockingIOError:
            return []
        if not data:
            raise OSError("the port was unplugged, or another program is reading it")
        return [data]

    def close(self) -> None:
        with suppress(OSError, termios.error):
            if self._serial.out_waiting:  # or closing would wait up to 30 s for it
                self._serial.reset_output_buffer()
        with suppress(OSError):
            self._serial.close()
