"""JSON or NMEA over a port."""

from __future__ import annotations

import json
import logging
import re
from collections import deque
from collections.abc import Callable

from edge_tld.commands import Answer, BadCommandError, Command, Submit, parse_command
from edge_tld.links.formats import csv_text, json_text, nmea
from edge_tld.links.freshness import as_of
from edge_tld.links.pacing import CommandLimit, Outbox, carried_rate
from edge_tld.report import Report
from edge_tld.settings.link_spec import LinkSpec

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 1024
_ANSWERS_KEPT = 32
_ANSWERS_AT_ONCE = 2  # more would hold the next report up on a slow port


def encoder_for(spec: LinkSpec) -> Callable[[Report, float], bytes]:
    if spec.format == "nmea":
        return nmea.encode_with_angles if spec.angles else nmea.encode
    return csv_text.encode if spec.format == "csv" else json_text.encode


class LineSplitter:
    """Lines may end in CR, LF or both. One that is too long comes out cut short, but still too long."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        *lines, unfinished = re.split(rb"[\r\n]+", self._unfinished + data)
        self._unfinished = unfinished[-LONGEST_MESSAGE - 1 :]
        return [line for line in lines if line]


class TextSession:
    """With `verbatim`, as for a recording, a report goes out as it is however late."""

    fault = autopilot = None

    def __init__(self, spec: LinkSpec, submit: Submit, verbatim: bool = False) -> None:
        self.sent = 0
        self._spec = spec
        self._verbatim = verbatim
        self._encode, size = encoder_for(spec), json_text.USUAL_SIZE
        if spec.format == "nmea":
            size = nmea.USUAL_SIZE * (1 + spec.angles)
        self._outbox = Outbox(carried_rate(spec, size))
        self._answers: deque[Answer] = deque(maxlen=_ANSWERS_KEPT)
        self._lines = LineSplitter()
        self._commands = CommandLimit(submit)

    @property
    def owes(self) -> bool:
        return self._outbox.waiting is not None or bool(self._answers)

    def offer(self, report: Report, now: float) -> None:
        self._outbox.offer(report if self._verbatim else as_of(report, now), now)

    def take(self, now: float) -> list[bytes]:
        answers = [self._answers.popleft() for _ in range(min(len(self._answers), _ANSWERS_AT_ONCE))]
        messages = [json.dumps(answer).encode() + b"\n" for answer in answers]
        if report := self._outbox.take():
            self.sent += 1
            messages.insert(0, self._encode(report if self._verbatim else as_of(report, now), now))
        return messages

    def receive(self, data: bytes, now: float) -> None:
        if not self._spec.commands:
            return
        for message in [data] if self._spec.transport == "udp" else self._lines.feed(data):
            try:
                command = self._parse(message, now)
            except ValueError as error:
                log.warning(
                    "%s: ignored %.60r: %.120r", self._spec, message, str(error), extra={"about": self._spec.text}
                )
                if isinstance(error, BadCommandError):
                    self._answer(error.answer)
            else:
                self._commands.submit(command, now)

    def restart(self) -> None:
        self._lines = LineSplitter()
        self._answers.clear()
        self._outbox.timer.expire()

    def finish(self, now: float) -> None:
        pass

    def _parse(self, message: bytes, now: float) -> Command:
        if len(message) > LONGEST_MESSAGE:
            raise ValueError(f"longer than {LONGEST_MESSAGE} bytes")
        if self._spec.format == "nmea":
            return nmea.parse_command(message, now)
        return parse_command(message, "link", now, self._answer)

    def _answer(self, answer: Answer) -> None:
        """Only a command with an id is answered, so that a receiver that asks for none gets nothing but reports."""
        if "id" in answer:
            self._answers.append(answer)
