"""The record that one run leaves for the next, and the lock that keeps two runs apart."""

from __future__ import annotations

import contextlib
import fcntl
import logging
import os
from pathlib import Path

from pydantic import BaseModel, ValidationError

log = logging.getLogger(__name__)

_NAME = "journal.json"  # as in the first release, or an upgrade would apply a configured box a second time
_RECORD_BYTES = 1024


class CrashRecord(BaseModel, frozen=True):
    """Times are monotonic seconds, which no step of the clock disturbs, and which hold for one boot."""

    boot: str
    setup: str  # a digest of the source and of what to track at the start
    running: bool = True  # still true after a crash
    alive: float
    spent_box: str | None = None  # the configured box or point that has had its turn
    retargeted: bool = False  # a selection or a stop has replaced the configured target
    checkpointed: float | None = None  # when the checkpoint file was taken; None if it must not be used
    last_seen: float | None = None


class CrashRecordFile:
    """One small file, overwritten in place, so that a write is quick and works on a full disk.

    Raises BlockingIOError if another run holds the directory, and OSError if it cannot be used.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.boot = _boot_id()
        directory.mkdir(mode=0o750, parents=True, exist_ok=True)
        owner = directory.lstat()
        if owner.st_uid != os.geteuid():
            raise PermissionError(f"{directory} belongs to another user")
        self._file = os.open(directory / _NAME, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.close()
            raise

    def read(self) -> CrashRecord | None:
        """What an earlier run wrote since the last boot."""
        try:
            record = CrashRecord.model_validate_json(os.pread(self._file, _RECORD_BYTES, 0))
        except ValidationError:
            return None
        return record if record.boot == self.boot else None

    def write(self, record: CrashRecord) -> bool:
        try:
            os.pwrite(self._file, record.model_dump_json().encode().ljust(_RECORD_BYTES), 0)
        except OSError as error:
            log.warning("cannot write to %s: %s", self.directory, error.strerror)
            return False
        return True

    def close(self) -> None:
        os.close(self._file)


def _boot_id() -> str:
    with contextlib.suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""
