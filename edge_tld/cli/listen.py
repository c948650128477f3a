"""`edge-tld listen`."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from itertools import islice

import click

from edge_tld.faults import describe
from edge_tld.settings.link_spec import LinkSpec, parse_link

_PATIENCE_SECONDS = 3.0


@click.command("listen")
@click.argument("link", default="udp://127.0.0.1:5005")
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="Exit after this many messages.")
def command(link: str, count: int | None) -> None:
    """Print what arrives on a link: JSON, NMEA or MAVLink.

    LINK is the udp://HOST:PORT to listen on (udp://127.0.0.1:5005 by default; HOST 0.0.0.0 hears other machines), or
    serial:///dev/PORT?baud=57600.
    """
    try:
        spec = parse_link(link)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    if spec.transport not in ("udp", "serial"):
        raise click.UsageError(f"cannot listen to {link}: use udp://HOST:PORT or serial:///dev/PORT?baud=57600")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    heard = 0
    try:
        for message in islice(_messages(spec), count):
            heard += 1
            click.echo(message)
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    except OSError as error:
        raise click.ClickException(f"cannot listen on {link}: {describe(error)}") from error
    click.echo(f"Messages received: {heard}", err=True)


def _messages(spec: LinkSpec) -> Iterator[str]:
    """Also says, once, what to check if the link gives nothing that can be read."""
    from edge_tld.links.listening import Decoder, arrivals

    decoder = Decoder(datagrams=spec.transport == "udp")
    stream = arrivals(spec)
    next(stream)
    click.echo(f"Listening on {spec}. Ctrl-C ends.", err=True)
    advise_at: float | None = time.monotonic() + _PATIENCE_SECONDS
    received = 0
    for data in stream:
        received += len(data)
        for message in decoder.feed(data, time.monotonic()):
            advise_at = None
            yield message
        if advise_at and time.monotonic() > advise_at:
            advise_at = None
            click.echo(_advice(spec, received, knows_mavlink=decoder.mavlink is not None), err=True)


def _advice(spec: LinkSpec, received: int, knows_mavlink: bool) -> str:
    if received:
        baud = " Do both ends use the same baud?" if spec.baud else ""
        extra = "" if knows_mavlink else " To read MAVLink, install edge-tld[mavlink]."
        return f"{received} bytes have come, but no message.{baud}{extra}"
    if spec.baud:
        return "Nothing yet. Is TX wired to RX, with a common ground?"
    return "Nothing yet. Does the sender's output name this address and port?"
