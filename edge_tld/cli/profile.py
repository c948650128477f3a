from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import click

from edge_tld.cli._shared import BadUsage, single_option
from edge_tld.service.logs import start_logging
from edge_tld.tracking.config import PRESETS
from edge_tld.tracking.frame import MAX_SIDE, MIN_SIDE


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,5})\s*[x\u00d7*,]\s*(\d{1,5})\s*", text.lower())
    if not match or not all(MIN_SIDE <= int(side) <= MAX_SIDE and int(side) % 2 == 0 for side in match.groups()):
        raise ValueError(f"{text!r} is not a size such as 640x480: give two even numbers from {MIN_SIDE} to {MAX_SIDE}")
    return int(match[1]), int(match[2])


def _between(least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= float(text) <= most:  # click's own range lets NaN through
            raise ValueError(f"{text} is not from {least:g} to {most:g}")
        return float(text)

    return number


@click.command("profile")
@single_option("--config", "path", type=Path, metavar="FILE", help="Take the source, camera and tracker from here.")
@single_option("--source", metavar="SOURCE", help="As for run. The default is demo, a generated scene.")
@single_option("--box", metavar="X,Y,W,H", help="The target. The default is a square with much contrast.")
@click.option(
    "--preset",
    "presets",
    multiple=True,
    metavar="NAME",
    type=click.Choice([*PRESETS, "all"], case_sensitive=False),
    help=f"{', '.join(PRESETS)} or all. Repeatable.",
)
@click.option("--size", "sizes", multiple=True, type=_size, metavar="WxH", help="Of a camera or the scene. Repeatable.")
@single_option("--fps", type=_between(5, 240), metavar="RATE", help="The rate to hold; by default the camera's, 30.")
@click.option("--seconds", type=_between(1, 1800), default=15, metavar="TIME", help="For each trial; 15 by default.")
@single_option(
    "--json",
    "json_path",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Also write every figure to this new file, or with -, print only that.",
)
def command(
    path: Path | None,
    source: str | None,
    box: str | None,
    presets: tuple[str, ...],
    sizes: tuple[tuple[int, int], ...],
    fps: float | None,
    seconds: float,
    json_path: Path | None,
) -> None:
    """Measure speed, latency, memory and heat on this machine.

    Nothing is sent to the configured outputs.

    \b
    edge-tld profile --source csi
    edge-tld profile --preset all --size 640x480 --size 1280x720 --fps 60
    """
    start_logging()

    from edge_tld.profiling.plan import plan
    from edge_tld.profiling.supervisor import TrialError
    from edge_tld.profiling.sweep import run_sweep
    from edge_tld.settings.config import ConfigError, load_config

    try:
        config = load_config(path, {"source": "demo" if source is None and path is None else source, "box": box})
        trials = plan(config, PRESETS if "all" in presets else presets, sizes, fps, seconds)
        if json_path == Path("-"):
            run_sweep(trials, lambda _: None, click.echo)
        else:
            run_sweep(trials, click.echo, _keeper(json_path) if json_path else lambda _: None)
    except ConfigError as error:
        raise BadUsage(str(error)) from None
    except TrialError as error:
        raise click.ClickException(str(error)) from None


def _keeper(path: Path) -> Callable[[str], None]:
    """Tries the file now, so that minutes of measuring are not lost to a mistyped folder."""

    def append(text: str, failure: type[click.ClickException] = click.ClickException) -> None:
        try:
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise failure(f"cannot write {path}: {error.strerror}") from None

    append("", BadUsage)
    if path.stat().st_size:
        raise BadUsage(f"{path} already holds data: move it away, or name another file")
    return lambda document: append(f"{document}\n")
