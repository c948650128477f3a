"""Taking up the same target after a crash, and never an unwanted one."""

from __future__ import annotations

import hashlib
import logging
import shutil
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from edge_tld.service.recovery.crash_record import CrashRecord, CrashRecordFile
from edge_tld.settings.config import Config
from edge_tld.target_file import write_target
from edge_tld.tracking.snapshot import Snapshot

if TYPE_CHECKING:
    from edge_tld.tracker import Tracker

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 5.0
MAX_AGE_SECONDS = 30.0


class Checkpoints:
    """Decides what this run starts on, and keeps the crash record true for the next.

    That record alone says whether the checkpoint file may be used. It is changed before a selection
    or a stop is acknowledged, so a crash at any moment cannot bring back the target before it.
    """

    def __init__(self, file: CrashRecordFile, config: Config, supervised: bool) -> None:
        self.supervised = supervised
        self._file = file
        self._path = file.directory / "checkpoint.npz"
        place = config.box or config.point
        self._configured_box = place and repr(tuple(place))
        self._record = self._carried_over(file.read(), config)
        self._lock = threading.Lock()
        self._writer = ThreadPoolExecutor(1, "checkpoint")
        self._writing: Future[None] | None = None
        self._generation = 0
        # A resumed target must last this long to be renewed, so one that causes crashes expires.
        self._due = time.monotonic() + INTERVAL_SECONDS
        for leftover in file.directory.glob(f".{self._path.name}.*"):  # of a write that was killed
            shutil.rmtree(leftover, ignore_errors=True)

        is_recorded = file.write(self._record)
        self.box_is_spent = self._record.spent_box == self._configured_box or (supervised and not is_recorded)
        if place and self.box_is_spent:
            log.warning("the configured box or point is applied only once: choose a target with `edge-tld select`")
        self.target = None if self._record.retargeted else config.target

    @property
    def last_seen(self) -> float | None:
        return self._record.last_seen

    def resume(self) -> Tracker | None:
        """The target of a run that crashed moments ago."""
        from edge_tld.tracker import Tracker

        taken = self._record.checkpointed
        if taken is None or not 0 <= time.monotonic() - taken < MAX_AGE_SECONDS:
            return None
        try:
            return Tracker.load(self._path)
        except (OSError, ValueError) as error:
            log.warning("cannot resume the target: %s", error)
            return None

    def invalidate(self) -> None:
        """The target was replaced or dropped."""
        with self._lock:
            self._generation += 1
            self._amend(checkpointed=None, last_seen=None, retargeted=True, spent_box=self._configured_box)
        self._due = 0.0

    def tick(self, tracker: Tracker | None, last_seen: float | None) -> None:
        """When a checkpoint is due, copy the model and leave the writing to another thread."""
        now = time.monotonic()
        if now >= self._due and (self._writing is None or self._writing.done()):
            self._due = now + INTERVAL_SECONDS
            snapshot = None if tracker is None else tracker.snapshot()
            self._writing = self._writer.submit(self._write, snapshot, self._generation, now, last_seen)

    def finish(self) -> None:
        """The run ends on purpose, and its target with it."""
        with self._lock:
            self._generation += 1
            self._amend(running=False, checkpointed=None)

    def close(self) -> None:
        self._writer.shutdown()
        if not self._record.running:
            self._path.unlink(missing_ok=True)

    def _carried_over(self, earlier: CrashRecord | None, config: Config) -> CrashRecord:
        now = time.monotonic()
        setup = hashlib.sha256(repr((config.source, config.box or config.point, config.target)).encode()).hexdigest()
        fresh = CrashRecord(boot=self._file.boot, setup=setup, alive=now)
        if earlier is None:
            return fresh
        # By hand, the same command long after a crash is a new wish. Under systemd it never is.
        if earlier.running and earlier.setup == setup and (self.supervised or now - earlier.alive < MAX_AGE_SECONDS):
            return earlier
        return fresh.model_copy(update={"spent_box": earlier.spent_box}) if self.supervised else fresh

    def _write(self, snapshot: Snapshot | None, generation: int, taken: float, last_seen: float | None) -> None:
        changes: dict[str, object] = {"alive": taken}
        if snapshot is not None:
            try:
                write_target(self._path, snapshot)
                changes |= {"checkpointed": taken, "last_seen": last_seen}
            except OSError as error:
                log.warning("cannot write a checkpoint to %s: %s", self._path, error.strerror)
        with self._lock:
            if generation == self._generation:
                self._amend(**changes)

    def _amend(self, **changes: object) -> None:
        self._record = self._record.model_copy(update=changes)
        self._file.write(self._record)
