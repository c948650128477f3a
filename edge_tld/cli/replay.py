from __future__ import annotations

from pathlib import Path

import click

from edge_tld.cli._shared import BadUsage, single_option
from edge_tld.service.logs import start_logging
from edge_tld.service.process import StopSignal
from edge_tld.tracking.config import PRESETS


@click.command("replay")
@click.argument("flight", type=Path)
@single_option("--config", "path", type=Path, metavar="FILE", help="Track with this file's settings, not the flight's.")
@single_option("--preset", metavar="NAME", help=f"{', '.join(PRESETS)}. The default is the flight's.")
@click.option(
    "--output",
    "outputs",
    metavar="FOLDER|LINK",
    multiple=True,
    help="A folder gets a page about each loss. A link gets the reports, as with run; the default is -. Repeatable.",
)
@single_option("--render", type=Path, metavar="FILE", help="Write the video with the box and state drawn on.")
def command(flight: Path, path: Path | None, preset: str | None, outputs: tuple[str, ...], render: Path | None) -> None:
    """Run a recorded flight again, and explain each loss.

    FLIGHT is one of the folders that [record] makes. The summary goes to standard error.

    \b
    edge-tld replay flight-0007-20270102-143000 --output report --output boxes.csv
    """
    stop = StopSignal()
    start_logging()

    from edge_tld.replay.runner import replay
    from edge_tld.service.runner import OutputError
    from edge_tld.settings.config import ConfigError
    from edge_tld.sources.base import SourceError

    try:
        summary = replay(flight, stop.received, config_path=path, preset=preset, outputs=outputs, render=render)
    except ConfigError as error:
        raise BadUsage(str(error)) from None
    except (SourceError, OutputError, OSError) as error:
        raise click.ClickException(str(error)) from None
    for line in summary:
        click.echo(line, err=True)
