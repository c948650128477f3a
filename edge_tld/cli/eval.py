"""`edge-tld eval`: measure presets on a benchmark."""

from __future__ import annotations

import importlib.util
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_tld.cli._shared import BadUsage
from edge_tld.tracking.config import PRESETS

if TYPE_CHECKING:
    from edge_tld.evaluation.runner import Start


@click.command("eval")
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--preset",
    "presets",
    multiple=True,
    type=click.Choice([*PRESETS, "all"], case_sensitive=False),
    default=PRESETS[:1],
    show_default=True,
    help="A preset to run. Repeat it to compare several.",
)
@click.option(
    "--attributes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also group the results by attribute, from lines such as 'Girl, SV, OCC'.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty folder for results.csv and every run's boxes.",
)
@click.option("--plot", is_flag=True, help="Draw precision, success and overlap plots into the output folder.")
def command(
    folders: tuple[Path, ...],
    presets: tuple[str, ...],
    attributes: Path | None,
    output: Path | None,
    plot: bool,
    others: Mapping[str, Start] | None = None,
) -> None:
    """Measure presets on benchmark sequences.

    FOLDERS are sequences, or are searched for them: OTB, UAV123 and Kalal's TLD set work as they are published.
    """
    if plot and output is None:
        raise click.UsageError("--plot needs --output, the folder to draw into")
    if plot and importlib.util.find_spec("matplotlib") is None:
        raise click.UsageError('--plot needs matplotlib: in the project\'s folder, run pip install ".[plot]"')

    from edge_tld.evaluation.annotations import BenchmarkError
    from edge_tld.evaluation.benchmark import Benchmark
    from edge_tld.evaluation.runner import preset

    logging.basicConfig(format="%(message)s")
    trackers = {name: preset(name) for name in (PRESETS if "all" in presets else presets)}
    try:
        if output is not None and output.exists() and any(output.iterdir()):
            raise BadUsage(f"{output} already holds files: give --output a new or empty folder")
        unread = Benchmark(folders, attributes).run({**trackers, **(others or {})}, output, plot)
    except BenchmarkError as error:
        raise BadUsage(str(error)) from error
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        raise click.ClickException(f"{error.filename or 'cannot write the results'}: {error.strerror}") from error
    if unread:
        raise click.ClickException(f"not read, and left out of the means: {', '.join(each.name for each in unread)}")
