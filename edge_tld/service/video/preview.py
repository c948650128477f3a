"""Hands pictures from the loop to a thread that shows them to people."""

from __future__ import annotations

import queue
from typing import NamedTuple

from edge_tld.report import Report
from edge_tld.sources.base import copy_of
from edge_tld.tracking.frame import Frame


class Still(NamedTuple):
    frame: Frame | None  # a private copy; None without video
    report: Report


class StillTap:
    """The loop offers every frame, and pays for a copy only while one other thread is waiting in `take`."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[Still] | None = None

    def offer(self, frame: Frame | None, report: Report) -> None:
        waiting = self._waiting
        if waiting is not None and waiting.empty():
            waiting.put(Still(frame and copy_of(frame), report))

    def take(self, timeout: float) -> Still | None:
        """The next frame to be offered, never an earlier one."""
        self._waiting = queue.SimpleQueue()
        try:
            return self._waiting.get(timeout=timeout)
        except queue.Empty:
            return None
        finally:
            self._waiting = None
