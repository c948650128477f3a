"""`edge-tld eval`: measure presets on a benchmark."""

from __future__ import annotations

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_tld.cli._shared import BadUsage, single_option
from edge_tld.evaluation.options import FILE, clip_options, read_tuning
from edge_tld.evaluation.plan import Plan
from edge_tld.tracking.config import PRESETS, TrackerConfig

if TYPE_CHECKING:
    from edge_tld.evaluation.runner import Start
    from edge_tld.evaluation.sequence import Sequence


@click.command("eval")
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
    "--tuning",
    "tunings",
    multiple=True,
    type=FILE,
    help="Also run the first preset with the parameters in this JSON file. Repeatable.",
)
@clip_options(Plan())
@click.option("--calibration", is_flag=True, help="Show how often boxes of each confidence were right.")
@single_option(
    "--attributes",
    type=FILE,
    help="Also group the results by attribute, from lines such as 'Girl, SV, OCC'.",
)
@single_option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty folder for results.csv and every run's boxes.",
)
@click.option("--plot", is_flag=True, help="Draw precision, success and overlap plots into the output folder.")
def command(
    sequences: list[Sequence],
    plan: Plan,
    presets: tuple[str, ...],
    tunings: tuple[Path, ...],
    calibration: bool,
    attributes: Path | None,
    output: Path | None,
    plot: bool,
    others: Mapping[str, Start] | None = None,
) -> None:
    """Measure presets on benchmark sequences.

    FOLDERS are sequences, or are searched for them: OTB, LaSOT, GOT-10k, VOT, UAV123 and Kalal's TLD set work
    as they are published.
    """
    if plot and output is None:
        raise click.UsageError("--plot needs --output, the folder to draw into")
    if plot and importlib.util.find_spec("matplotlib") is None:
        raise click.UsageError('--plot needs matplotlib: in the project\'s folder, run pip install ".[plot]"')
    if output is not None and output.exists() and any(output.iterdir()):
        raise BadUsage(f"{output} already holds files: give --output a new or empty folder")

    from edge_tld.evaluation.benchmark import Benchmark
    from edge_tld.evaluation.clips import make_clips
    from edge_tld.evaluation.runner import configured
    from edge_tld.evaluation.tables import calibration_table

    configs = {name: TrackerConfig.preset(name) for name in (PRESETS if "all" in presets else presets)}
    first = next(iter(configs))
    for path in tunings:
        if (name := f"{first}+{path.stem}") in configs:
            raise BadUsage(f"two --tuning files are named {path.stem}: rename one")
        configs[name] = read_tuning(path, first)
    trackers = {name: configured(config) for name, config in configs.items()}
    benchmark = Benchmark(make_clips(sequences, plan), attributes)
    runs = benchmark.run({**trackers, **(others or {})}, output, plot)
    if calibration:
        click.echo(f"\n{calibration_table(runs)}")
    if benchmark.unread:
        raise click.ClickException(f"not read, and left out of the means: {', '.join(benchmark.unread)}")
