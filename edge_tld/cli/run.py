from __future__ import annotations

from pathlib import Path

import click

from edge_tld.cli._shared import BadUsage, single_option
from edge_tld.service.logs import start_logging
from edge_tld.service.process import StopSignal, favour_the_start
from edge_tld.tracking.config import PRESETS


@click.command("run")
@single_option("--config", "path", type=Path, metavar="FILE", help="A TOML file. Flags override it.")
@single_option(
    "--source",
    metavar="SOURCE",
    help="csi (the default), a device, a video, a folder of images, a stream URL, gst:PIPELINE or demo.",
)
@click.option("--pick", is_flag=True, help="Choose the moment and the target of a recording in a browser.")
@single_option("--point", metavar="X,Y", help="A point on the target in the first frame, in pixels.")
@single_option("--box", metavar="X,Y,W,H", help="The target's exact box in the first frame, in pixels.")
@single_option("--target", metavar="NAME", help="A saved target or a photo to search for, by name or path.")
@single_option("--start", metavar="SECONDS", help="Where in a recording the first frame is.")
@single_option("--fps", metavar="N", help="The camera's frame rate, or that of raw video or a folder of images.")
@single_option("--preset", metavar="NAME", help=f"{', '.join(PRESETS)}. The default is edge.")
@click.option(
    "--output",
    "outputs",
    metavar="LINK",
    multiple=True,
    help="- (the default), a .jsonl or .csv file, udp://HOST:PORT or serial:///dev/PORT?baud=57600. Repeatable.",
)
@click.option("--realtime", is_flag=True, help="Pace a file like a camera.")
@single_option("--render", type=Path, metavar="FILE", help="Write the video with the box and state drawn on.")
def command(path: Path | None, realtime: bool, pick: bool, render: Path | None, **flags: object) -> None:
    """Track a target and send reports.

    On a camera, it waits for a selection such as `edge-tld select` unless it is given a target.

    \b
    edge-tld run --source flight.mp4 --pick --render tracked.mp4
    edge-tld run --source flight.mp4 --start 12.5 --point 150,100 --output boxes.csv
    edge-tld run --source csi --output udp://192.168.1.20:5005
    """
    stop = StopSignal()  # before the slow imports, so that an early SIGTERM is a clean stop too
    favour_the_start()
    start_logging()

    from edge_tld.service.runner import OutputError, run
    from edge_tld.settings.config import ConfigError, load_config
    from edge_tld.sources.base import SourceError

    try:
        config = load_config(path, {**flags, "realtime": realtime or None, "pick": pick})
        run(config, stop.received, render, pick=pick)
    except ConfigError as error:
        raise BadUsage(str(error)) from None
    except (SourceError, OutputError) as error:
        raise click.ClickException(str(error)) from None
