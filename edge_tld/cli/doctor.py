from __future__ import annotations

from pathlib import Path

import click

from edge_tld.cli._shared import single_option

_COLOURS = {"ok": "green", "note": "yellow", "FAULT": "red"}


@click.command("doctor")
@single_option("--config", "path", type=Path, metavar="FILE", help="Check this file, not the installed service's.")
@single_option("--source", help="Check this source, not the configured one.")
@click.option("--output", "outputs", multiple=True, metavar="LINK", help="Check this link, not the configured ones.")
def command(path: Path | None, source: str | None, outputs: tuple[str, ...]) -> None:
    """Check the configuration, camera, serial ports, autopilot, cache, power and heat, and say how to fix faults."""
    from edge_tld.doctor.examination import examine

    healthy = True
    for finding in examine(path, {"source": source, "outputs": outputs}):
        verdict = click.style(f"{finding.verdict:<5}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}  {finding.subject:<13}  {finding.text}")
        if finding.fix:
            click.echo(f"{'fix:':>20}  {finding.fix}")
        healthy &= finding.verdict != "FAULT"
    raise SystemExit(0 if healthy else 1)
