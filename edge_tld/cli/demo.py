from __future__ import annotations

from pathlib import Path

import click

from edge_tld.cli._shared import BadUsage, single_option
from edge_tld.service.logs import start_logging
from edge_tld.tracking.config import PRESETS, TrackerConfig


@click.command("demo")
@single_option("--preset", type=click.Choice(PRESETS, case_sensitive=False), default=["edge"], show_default=True)
@single_option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=["."],
    help="Where to leave edge-tld-demo.jpg and edge-tld-demo.mp4. The default is here.",
)
@single_option(
    "--animation",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.webp",
    help="Also write a small moving picture, as the README shows.",
)
def command(preset: str, folder: Path, animation: Path | None) -> None:
    """Watch it work on a generated scene, with no camera."""
    if animation is not None and (animation.suffix.lower() != ".webp" or not animation.parent.is_dir()):
        raise BadUsage("--animation needs a name that ends in .webp, in a folder that exists")
    start_logging()

    from edge_tld.service.demo import run_demo

    try:
        run_demo(TrackerConfig.preset(preset), folder, click.echo, animation)
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:
        raise  # click ends quietly on it
    except OSError as error:
        raise click.ClickException(str(error)) from None
