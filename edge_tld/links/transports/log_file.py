"""A file of reports, which only ever holds whole lines and never replaces what it found there."""

from __future__ import annotations

import os
from contextlib import suppress
from io import FileIO
from pathlib import Path


class LogFile:
    """Appends. At half of `cap` bytes the file becomes NAME.1, in place of the one before, and starts afresh."""

    is_record = True

    def __init__(self, path: Path, header: bytes, cap: int | None) -> None:
        self._path = path.resolve()
        self._header = header
        self._cap = cap
        self._file: FileIO | None = None
        self._ends_a_line = False

    def beginning(self, size: int) -> bytes:
        """Opens the file, and gives up to `size` bytes of what it already holds."""
        return os.pread(self._opened().fileno(), size, 0) if self._size() else b""

    def wait(self) -> bool:
        return False

    def write(self, line: bytes) -> None:
        size = self._size()
        if self._cap and size and size + len(line) > self._cap / 2:
            self.close()
            self._path.replace(f"{self._path}.1")
            size = self._size()
        rest = line if size else self._header + line
        file = self._opened()
        try:
            if size and not self._ends_a_line and os.pread(file.fileno(), 1, size - 1) != b"\n":
                rest = b"\n" + rest  # a power cut tore the last line
            while rest:
                rest = rest[file.write(rest) :]
            self._ends_a_line = True
        except OSError:
            with suppress(OSError):
                file.truncate(size)
            self.close()
            raise

    def _size(self) -> int:
        status = os.fstat(self._opened().fileno())
        if status.st_nlink == 0:  # deleted to free the disk, which only closing it does
            self.close()
            status = os.fstat(self._opened().fileno())
        return status.st_size

    def _opened(self) -> FileIO:
        if self._file is None:
            self._file = FileIO(self._path, "a+")
            self._ends_a_line = False
        return self._file

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            with suppress(OSError):
                file.close()
