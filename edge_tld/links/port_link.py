"""A link over UDP or a serial port, in any format."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

from edge_tld.faults import Backoff, FaultLog, describe
from edge_tld.links.base import LinkHealth, Session
from edge_tld.links.freshness import with_finite_numbers
from edge_tld.links.transports.port import Port, readable, writable
from edge_tld.report import Report

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.05
_HURRIED_TICK_SECONDS = 0.005  # while a message waits for the port
_BLOCKED_SECONDS = 1.0
_DRAIN_SECONDS = 0.35
_SETTLED_SECONDS = 5.0  # a port that fails sooner than this after opening is tried less and less often
_PAUSE_PER_SECOND_OF_READING = 5  # so that a flood gets about a sixth of the interpreter
_LEAST_PAUSE_SECONDS = 0.002  # lets a busy link be read in batches


class PortLink:
    """Reports are written from the caller's thread, without waiting. A thread of its own opens, reads and retries.

    With `lossless`, `send` waits for room in the port instead of skipping the report.
    """

    def __init__(self, name: str, open_port: Callable[[], Port], session: Session, lossless: bool = False) -> None:
        self._name = name
        self._open_port = open_port
        self._session = session
        self._lossless = lossless
        self._lock = threading.Lock()  # guards the session and the port; never held across a wait by our thread
        self._port: Port | None = None
        self._port_error: str | None = None
        self._blocked_since: float | None = None
        self._offered = 0
        self._faults = FaultLog(name)
        self._troubled_at = 0.0
        self._backoff = Backoff()
        self._tried = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name=f"link {name}", daemon=True)
        self._thread.start()

    def wait_for_first_attempt(self, timeout: float) -> None:
        self._tried.wait(timeout)

    def send(self, report: Report) -> None:
        with self._lock:
            if self._lossless and self._port and self._blocked_since is None:
                writable(self._port.fileno(), _BLOCKED_SECONDS)
            now = time.monotonic()
            self._offered += 1
            self._session.offer(with_finite_numbers(report), now)
            if self._session.owes:
                self._flush(now)

    def health(self) -> LinkHealth:
        sent = self._session.sent
        return LinkHealth(
            self._name, self._fault(), sent, max(self._offered - sent, 0), autopilot=self._session.autopilot
        )

    def close(self) -> None:
        deadline = time.monotonic() + _DRAIN_SECONDS
        with self._lock:
            self._session.finish(time.monotonic())
        while not self._drained() and time.monotonic() < deadline:
            time.sleep(_HURRIED_TICK_SECONDS)
        self._closing.set()
        self._thread.join(2 * _TICK_SECONDS)

    def _drained(self) -> bool:
        with self._lock:
            idle = not self._flush(time.monotonic()) and self._blocked_since is None
            return self._port is None or (idle and not self._session.owes)

    def _fault(self) -> str | None:
        port, blocked_since = self._port, self._blocked_since
        if port is None:
            return self._port_error or "not open yet"
        if blocked_since is not None and time.monotonic() - blocked_since > _BLOCKED_SECONDS:
            return "blocked: the other end takes no data"
        return port.fault or self._session.fault

    def _flush(self, now: float) -> bool:
        """Writes what is due if the port is ready, and says whether it wrote. The caller holds the lock."""
        if self._port is None:
            return False
        try:
            if not self._port.ready(now):
                self._blocked_since = self._blocked_since or now
                return False
            self._blocked_since = None
            now = time.monotonic()  # a box's age is judged at the last moment
            messages = self._session.take(now)
            if messages:
                self._port.write(messages, now)
            return bool(messages)
        except OSError as error:
            self._give_up_port(describe(error))
            return False

    def _give_up_port(self, reason: str) -> None:
        self._port_error, self._port, self._blocked_since = reason, None, None

    def _keep_open(self) -> None:
        while not self._closing.is_set():
            try:
                self._serve(self._open_port())
            except OSError as error:
                self._port_error = describe(error)
            except Exception:  # a link that died here would stay silent for the rest of the flight
                log.exception("%s: internal error", self._name)
                self._port_error = "internal error"
            self._tried.set()
            if not self._closing.is_set():
                self._troubled_at = time.monotonic()
                self._faults.note(self._port_error)
                self._closing.wait(self._backoff.next_delay())

    def _serve(self, port: Port) -> None:
        try:
            with self._lock:
                self._session.restart()
                self._port = port
            self._tried.set()
            while self._port and not self._closing.is_set():
                self._take_turn(port)
        finally:
            with self._lock:
                self._port = self._blocked_since = None
            port.close()

    def _take_turn(self, port: Port) -> None:
        waiting_since = self._blocked_since if self._session.owes else None
        hurried = waiting_since is not None and time.monotonic() - waiting_since < _BLOCKED_SECONDS
        has_input = readable(port.fileno(), _HURRIED_TICK_SECONDS if hurried else _TICK_SECONDS)
        started = time.thread_time()
        arrivals = port.read() if has_input else []
        with self._lock:
            now = time.monotonic()
            for data in arrivals:
                self._session.receive(data, now)
            self._flush(now)
        if fault := self._fault():
            self._troubled_at = now
        self._faults.note(fault)
        if now - self._troubled_at > _SETTLED_SECONDS:
            self._backoff.reset()
        if has_input:
            pause = _PAUSE_PER_SECOND_OF_READING * (time.thread_time() - started)
            time.sleep(min(max(pause, _LEAST_PAUSE_SECONDS), _TICK_SECONDS))
