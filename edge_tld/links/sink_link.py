"""Links to a file or standard output, where a write may block."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable

from edge_tld.faults import Backoff, FaultLog, describe
from edge_tld.links.base import Ending, LinkHealth
from edge_tld.links.freshness import STALE_SECONDS, as_of, with_finite_numbers
from edge_tld.links.pacing import Outbox
from edge_tld.links.transports.sink import Sink
from edge_tld.report import Report
from edge_tld.settings.link_spec import LinkSpec

Encode = Callable[[Report, float], bytes]

_BACKLOG = 1024  # reports; rides out an SD card's pauses
_CLOSE_SECONDS = 0.45


class SinkLink:
    """For a recording: each report is written before `send` returns. A failure ends the link, leaving no gaps."""

    def __init__(self, spec: LinkSpec, sink: Sink, encode: Encode) -> None:
        self._name = spec.text
        self._sink = sink
        self._encode = encode
        self._outbox = Outbox(spec.rate)
        self._faults = FaultLog(spec.text)
        self._fault: str | None = None
        self._ended: Ending | None = None
        self._offered = self._sent = 0

    def send(self, report: Report) -> None:
        self._offered += 1
        self._outbox.offer(with_finite_numbers(report), report.time)
        due = self._outbox.take()
        if due and not self._ended:
            self._deliver(due, time.monotonic())

    def health(self) -> LinkHealth:
        return LinkHealth(self._name, self._fault, self._sent, self._offered - self._sent, self._ended)

    def close(self) -> None:
        self._sink.close()

    def _deliver(self, report: Report, now: float) -> None:
        if not self._write(report, now):
            self._ended = self._ended or "failed"

    def _write(self, report: Report, now: float) -> bool:
        try:
            self._sink.write(self._encode(report, now))
        except BrokenPipeError:
            self._fault, self._ended = "its reader has left", "reader-left"
            return False
        except OSError as error:
            self._fault = describe(error)
        else:
            self._fault = None
            self._sent += 1
        self._faults.note(self._fault)
        return self._fault is None


class LiveSinkLink(SinkLink):
    """For a live source: a thread writes, so that the loop never waits, and a full disk is tried again."""

    def __init__(self, spec: LinkSpec, sink: Sink, encode: Encode) -> None:
        super().__init__(spec, sink, encode)
        self._backlog: deque[tuple[Report, float]] = deque()
        self._changed = threading.Condition()
        self._closing = False
        self._backoff = Backoff()
        self._retry_at = 0.0
        self._thread = threading.Thread(target=self._write_backlog, name=f"link {spec}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(_CLOSE_SECONDS)

    def _deliver(self, report: Report, now: float) -> None:
        with self._changed:
            if len(self._backlog) == _BACKLOG:
                self._backlog.popleft()
            self._backlog.append((report, now))
            if now - self._backlog[0][1] > 2 * STALE_SECONDS:
                self._fault = "blocked: it takes no data"
            self._changed.notify()

    def _write_backlog(self) -> None:
        while not self._ended and (entry := self._next_entry()):
            report, handed_at = entry
            now = handed_at if self._sink.is_record else time.monotonic()
            if now < self._retry_at:
                continue
            if self._write(as_of(report, now), now):
                self._backoff.reset()
            else:
                self._retry_at = now + self._backoff.next_delay()
        self._sink.close()

    def _next_entry(self) -> tuple[Report, float] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._backlog or self._closing)
            if not self._backlog:
                return None
        was_blocked = self._sink.wait()
        with self._changed:
            while was_blocked and len(self._backlog) > 1:
                self._backlog.popleft()
            return self._backlog.popleft()
