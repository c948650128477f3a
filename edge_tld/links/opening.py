"""Joins transports to formats, as the links' names ask."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from edge_tld.commands import Submit
from edge_tld.faults import describe
from edge_tld.links.base import Link, RecorderControl, Session, StreamAnnouncement
from edge_tld.links.formats import csv_text, json_text
from edge_tld.links.formats.text_session import TextSession, encoder_for
from edge_tld.links.geometry.locator import Locator
from edge_tld.links.port_link import PortLink
from edge_tld.links.sink_link import LiveSinkLink, SinkLink
from edge_tld.links.transports.log_file import LogFile
from edge_tld.links.transports.port import Port
from edge_tld.links.transports.serial_port import SerialPort
from edge_tld.links.transports.sink import Sink, StandardOutput
from edge_tld.links.transports.udp import UdpPort
from edge_tld.settings.config import ConfigError
from edge_tld.settings.link_spec import LinkSpec
from edge_tld.settings.links import LinkSettings

log = logging.getLogger(__name__)

_MISNAMED = (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError)
_LIVE_PATIENCE_SECONDS = 0.25
_RECORDING_PATIENCE_SECONDS = 10.0


def open_links(
    specs: Sequence[LinkSpec],
    settings: LinkSettings,
    submit: Submit,
    *,
    live: bool,
    video: StreamAnnouncement | None = None,
    locator: Locator | None = None,
    recorder: RecorderControl | None = None,
) -> list[Link]:
    """Raises ConfigError for a link that can never work. One that may work later is returned, and keeps trying."""
    _check_apart(specs)
    cameras = _mavlink_sessions(specs, settings, submit, locator or Locator(settings), video, recorder)
    links: list[Link] = []
    with ExitStack() as on_failure:
        for spec in specs:
            link: Link
            if spec.transport in ("stdout", "file"):
                link = _sink_link(spec, settings, live)
            else:
                lossless = not live and spec.transport == "udp" and spec.rate is None
                session = next(cameras) if spec.format == "mavlink" else TextSession(spec, submit, verbatim=lossless)
                link = PortLink(spec.text, partial(open_port, spec), session, lossless)
                link.wait_for_first_attempt(_LIVE_PATIENCE_SECONDS if live else _RECORDING_PATIENCE_SECONDS)
            on_failure.callback(link.close)
            links.append(link)
        _check_apart(specs)  # now that every file exists
        on_failure.pop_all()
    return links


def _mavlink_sessions(
    specs: Sequence[LinkSpec],
    settings: LinkSettings,
    submit: Submit,
    locator: Locator,
    video: StreamAnnouncement | None,
    recorder: RecorderControl | None,
) -> Iterator[Session]:
    """A generator, so that pymavlink is loaded only when a link needs it."""
    try:
        from edge_tld.links.mavlink.autopilot import Autopilot
        from edge_tld.links.mavlink.camera import Payload
        from edge_tld.links.mavlink.session import MavlinkSession
    except ModuleNotFoundError as error:
        raise ConfigError("format=mavlink needs pymavlink: install edge-tld[mavlink]") from error
    payload = Payload(settings, Autopilot(settings.mavlink.system_id), locator, video, recorder)
    for index, spec in enumerate(spec for spec in specs if spec.format == "mavlink"):
        yield MavlinkSession(spec, payload, submit, to_autopilot=index == 0)


def _check_apart(specs: Sequence[LinkSpec]) -> None:
    """Two names may be one file: through a hard link, a redirection, or a disk that ignores case."""
    users: dict[tuple[int, int], LinkSpec] = {}
    for spec in specs:
        if spec.transport == "udp":
            continue
        try:
            status = spec.path.stat() if spec.path else os.fstat(1)
        except OSError:
            continue
        if (first := users.setdefault((status.st_dev, status.st_ino), spec)) is not spec:
            raise ConfigError(f"the outputs {first} and {spec} use the same file or port")


def open_port(spec: LinkSpec) -> Port:
    if spec.peer:
        return UdpPort(spec.peer, spec.bind)
    assert spec.path
    assert spec.baud
    return SerialPort(spec.path, spec.baud)


def _sink_link(spec: LinkSpec, settings: LinkSettings, live: bool) -> Link:
    header = csv_text.HEADER if spec.format == "csv" else b""
    sink: Sink
    if spec.path is None:
        if sys.__stdout__ is None:  # so the descriptor may by now be some other file's
            raise ConfigError("standard output is closed: name another output")
        sink = StandardOutput(header)
    else:
        opening = header or json_text.OPENING
        sink = LogFile(spec.path, header, opening, cap=round(settings.log.max_megabytes * 1e6) if live else None)
        _check_file(spec, sink, opening, live)
    return (LiveSinkLink if live else SinkLink)(spec, sink, encoder_for(spec))


def _check_file(spec: LinkSpec, file: LogFile, opening: bytes, live: bool) -> None:
    """A live source carries on its own log. A recording's reports are never mixed with others."""
    try:
        found = file.beginning(len(opening))
        first_line = found.partition(b"\n")[0]
        ours = first_line and opening.startswith(first_line.rstrip(b"\0"))  # a power cut may leave a part, or zeros
        if live and ours and spec.format == "csv" and found != opening:
            log.warning("%s has other columns, and is kept as %s", spec.path, file.set_aside(reuse=False))
    except OSError as error:
        if live and not isinstance(error, _MISNAMED):
            return  # a full or failing disk must not ground the tracker
        raise ConfigError(f"cannot write {spec.path}: {describe(error)}") from error
    if found and not (live and ours):
        file.close()
        raise ConfigError(f"{spec.path} already holds data: move it away, or name another output")
