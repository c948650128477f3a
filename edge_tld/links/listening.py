"""The receiving end of a link, for people checking their wiring."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing

from edge_tld.links.formats import nmea
from edge_tld.links.formats.text_session import LineSplitter
from edge_tld.links.transports.port import readable
from edge_tld.links.transports.serial_port import SerialPort
from edge_tld.links.transports.udp import LARGEST_DATAGRAM, bound_socket
from edge_tld.settings.link_spec import LinkSpec

_POLL_SECONDS = 0.25
_SHORTEST_TEXT = 8  # shorter printable runs turn up in binary data by chance


def arrivals(spec: LinkSpec) -> Generator[bytes, None, None]:
    """Yields nothing but b"" as soon as it listens and while the link is quiet. Raises OSError if the port fails."""
    if spec.peer:
        with bound_socket(spec.peer) as receiver:
            yield b""
            while True:
                yield receiver.recv(LARGEST_DATAGRAM) if readable(receiver.fileno(), _POLL_SECONDS) else b""
    assert spec.path
    assert spec.baud
    with closing(SerialPort(spec.path, spec.baud)) as port:
        yield b""
        while True:
            yield b"".join(port.read()) if readable(port.fileno(), _POLL_SECONDS) else b""


class Decoder:
    """Puts messages in words, whichever of the formats they are in."""

    def __init__(self, datagrams: bool) -> None:
        self._line_end = b"\n" if datagrams else b""
        self._lines = LineSplitter()
        try:
            from edge_tld.links.mavlink.framing import Framer
        except ModuleNotFoundError:
            self.mavlink = None
        else:
            self.mavlink = Framer(wanted=range(1 << 24))

    def feed(self, data: bytes, now: float) -> list[str]:
        lines = [line.decode("latin-1") for line in self._lines.feed(data + self._line_end)]
        messages = [_explained(line) for line in lines if _is_text(line)]
        for message in self.mavlink.feed(data, now) if self.mavlink else ():
            text = f"{message.get_srcSystem()}/{message.get_srcComponent()} {message}"
            messages.append(text.encode("unicode_escape").decode())  # a sender must not drive the terminal
        return messages


def _is_text(line: str) -> bool:
    return len(line) >= _SHORTEST_TEXT and line.isascii() and line.isprintable()


def _explained(line: str) -> str:
    if not line.startswith(("$PTLDR", "$PTLDA")):
        return line
    try:
        return f"{line}  {nmea.explain(line.encode())}"
    except ValueError as error:
        return f"{line}  damaged: {error}"
