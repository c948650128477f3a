"""Prints the tables of docs/benchmarks.md and the README's headline, from a folder of sequences.

The peers' accuracy does not change with our code, so `--part peers` measures it once, into the table of scores, and
later runs read it from there.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

from edge_tld.evaluation.clips import make_clips
from edge_tld.evaluation.layouts import find_sequences, named
from edge_tld.evaluation.measures import known_mean
from edge_tld.evaluation.options import FILE, plain_errors
from edge_tld.evaluation.plan import Plan, grouped, is_named
from edge_tld.evaluation.runner import Run, Start, run_clip, run_clips
from edge_tld.evaluation.sequence import Sequence
from edge_tld.evaluation.tables import calibration_table, markdown
from tools import accuracy
from tools.accuracy import Entry, entries_of, presets_named, run_trials, short_name
from tools.compare_trackers import create_nano, create_vit, peer
from tools.nanotrack import nanotrack

AERIAL = "`auc` on aerial footage"  # of the sequences in a folder named `aerial`
COLUMNS = {
    "`auc`": "auc",
    AERIAL: "auc",
    "`f`": "f",
    "`false_lock`": "false_lock",
    "`recovered`": "recovered",
}
STARTING, LOSING = ("`auc`", AERIAL, "`false_lock`"), ("`false_lock`", "`recovered`")
SHOWN = {
    "plain": (*STARTING, "`f`"),
    **dict.fromkeys(("tap", "loose"), STARTING),
    **dict.fromkeys(("cutaway", "occlude", "vanish", "turn", "gone"), LOSING),
    **dict.fromkeys(("light", "slow"), ("`f`",)),
}
HEADLINE = {
    "Success (`auc`) from an exact box": ("plain", "`auc`", ".2f"),
    "The same on aerial footage": ("plain", AERIAL, ".2f"),
    "Success from a tap": ("tap", "`auc`", ".2f"),
    "Frames with a box on the wrong thing": ("plain", "`false_lock`", ".0%"),
    "The same when the target is gone for long": ("gone", "`false_lock`", ".0%"),
    "Found again after the camera turns": ("turn", "`recovered`", ".0%"),
}
NANO, VIT = "NanoTrack", "ViTTrack"
TITLES = {"edge": "`edge`", "lean": "`lean`", NANO: NANO, VIT: VIT}
PACED = "At a camera's pace"
CAMERA_PAUSE, PACED_FRAMES, PACED_SEQUENCES, SPEED_FRAMES = 1 / 30, 90, 6, 300
BOARDS = {"Pi 5, Orin Nano": 5, "Pi 4, Jetson Nano": 10, "Pi Zero 2 W": 40}  # a guess at how much slower each is

Times = dict[str, dict[str, np.ndarray]]  # by condition and tracker: the mean and the 99th percentile, in ms


class Scores:
    def __init__(self, entries: list[Entry], sequences: list[Sequence]) -> None:
        self._cells = grouped(entries, lambda entry: (entry.tracker, entry.trial))
        self._all = {short_name(each) for each in sequences}
        self._aerial = {short_name(each) for each in sequences if is_named(each.name, ["aerial"])}

    def cell(self, tracker: str, trial: str, column: str, style: str = ".3f") -> str:
        """Empty unless the tracker has a score on every sequence, since means of different ones do not compare."""
        wanted = self._aerial if column == AERIAL else self._all
        own = [entry for entry in self._cells.get((tracker, trial), []) if entry.sequence in wanted]
        mean = known_mean(getattr(entry, COLUMNS[column]) for entry in own)
        return "" if len(own) < len(wanted) or math.isnan(mean) else format(mean, style)


def measure_speed(sequences: list[Sequence], paced_on: list[Sequence], trackers: dict[str, Start]) -> Times:
    paced = Plan(frames=PACED_FRAMES, only=tuple(each.name for each in paced_on))
    runs = run_clips(make_clips(sequences, paced), partial(run_clip, trackers=trackers, pause=CAMERA_PAUSE))
    clips = make_clips(sequences, Plan(("plain", "gone"), frames=SPEED_FRAMES))
    trials = grouped(run_clips(clips, partial(run_clip, trackers=trackers)), lambda run: run.clip.trial)
    conditions = {PACED: runs, "Back to back": trials["plain"], "Back to back, in `gone`": trials["gone"]}
    return {
        condition: {name: milliseconds(each) for name, each in grouped(own, lambda run: run.tracker).items()}
        for condition, own in conditions.items()
    }


def milliseconds(runs: list[Run]) -> np.ndarray:
    each = [(run.seconds.mean(), np.percentile(run.seconds, 99)) for run in runs if run.seconds.size]
    return 1000 * np.mean(each or [(np.nan, np.nan)], axis=0)


def accuracy_rows(scores: Scores) -> Iterator[list[str]]:
    for trial, columns in SHOWN.items():
        for column in columns:
            title = f"`{trial}`" if column == columns[0] else ""
            yield [title, column, *(scores.cell(name, trial, column) for name in TITLES)]


def speed_rows(times: Times) -> Iterator[list[str]]:
    for condition, own in times.items():
        for index, figure in enumerate(("Mean", "99th percentile")):
            row = {name: each[index] for name, each in own.items()}
            ratios = {name: f" ({row[NANO] / ms:.1f}x)" for name, ms in row.items() if NANO in row and name != NANO}
            yield ["" if index else condition, figure, *(f"{ms:.2f}{ratios.get(name, '')}" for name, ms in row.items())]


def board_rows(times: Times) -> Iterator[list[str]]:
    for board, factor in BOARDS.items():
        cells = ("{:.0f} ms; {:.0f} ms".format(*factor * times[PACED][name]) for name in ("edge", "lean"))
        yield [board, f"{factor}x", *cells]


def headline_rows(scores: Scores, times: Times) -> Iterator[list[str]]:
    for title, cell in HEADLINE.items():
        yield [title, *(scores.cell(name, *cell) for name in ("edge", NANO, VIT))]
    paced = {name: f"{mean:.2f} ms" for name, (mean, _) in times.get(PACED, {}).items()}
    yield ["Time a frame, at 30 frames a second", *(paced.get(name, "") for name in ("edge", NANO, VIT))]


def show(title: str, table: str) -> None:
    click.echo(f"## {title}\n\n{table}\n")


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(["accuracy", "speed", "peers"]),
    default=("accuracy", "speed"),
    help="What to measure. Repeatable.",
)
@click.option("--starts", type=click.IntRange(1, 100), default=4, help="Of our presets. The peers have one.")
@click.option("--nano", type=FILE, nargs=2, metavar="BACKBONE HEAD", help="NanoTrack v2's ONNX files.")
@click.option("--vit", type=FILE, metavar="MODEL", help="ViTTrack's ONNX file, for --part peers.")
@click.option("--paced", multiple=True, metavar="PATTERN", help="Time these at a camera's pace, and not six others.")
@click.option("--table", type=click.Path(dir_okay=False, path_type=Path), default=accuracy.TABLE, help="Of scores.")
@click.option("--rewrite", is_flag=True, help="Replace the scores in the table with those that were measured.")
def main(
    folder: Path,
    parts: tuple[str, ...],
    starts: int,
    nano: tuple[Path, Path] | None,
    vit: Path | None,
    paced: tuple[str, ...],
    table: Path,
    rewrite: bool,
) -> None:
    """Measure accuracy and speed on the sequences in FOLDER, and print the tables as Markdown."""
    if "peers" in parts and not (nano or vit):
        raise click.UsageError("--part peers needs the model files: give --nano, --vit or both")
    with plain_errors():
        sequences = find_sequences([folder])
        paced_on = named(sequences, paced) or sequences[:: math.ceil(len(sequences) / PACED_SEQUENCES)]
        recorded = accuracy.read_table(table) if table.exists() else []
        timed = presets_named(["edge", "lean"]) | ({NANO: nanotrack(*nano)} if nano and "speed" in parts else {})

        runs: list[Run] = []
        if "peers" in parts:
            creators: dict[str, Callable[[], object]] = {NANO: partial(create_nano, *nano)} if nano else {}
            creators |= {VIT: partial(create_vit, vit)} if vit else {}
            peers = {name: peer(create) for name, create in creators.items()}
            runs += run_trials(sequences, dict.fromkeys(SHOWN, peers), 1)
        if "accuracy" in parts:
            trials = dict.fromkeys(SHOWN, presets_named(["edge"])) | {"plain": presets_named(["edge", "lean"])}
            runs += run_trials(sequences, trials, starts)
        if rewrite:
            accuracy.update_table(table, entries_of(runs))
        of_peers = [entry for entry in recorded if entry.tracker in (NANO, VIT)]
        scores = Scores(accuracy.merged(of_peers, entries_of(runs)), sequences)
        if runs:
            show("Accuracy", markdown(["Trial", "Measure", *TITLES.values()], accuracy_rows(scores)))
        if "accuracy" in parts:
            show("Confidence", calibration_table([run for run in runs if run.tracker == "edge"]))

        times = measure_speed(sequences, paced_on, timed) if "speed" in parts else {}
        if times:
            show("Speed", markdown(["Frames", "Time, ms", *map(TITLES.get, timed)], speed_rows(times)))
            heading = ["Board", "Slower by", *(f"`{name}`: mean; 99th percentile" for name in ("edge", "lean"))]
            show("Estimates for boards", markdown(heading, board_rows(times)))
        show("Headline", markdown(["", "edge_tld", NANO, VIT], headline_rows(scores, times)))


if __name__ == "__main__":
    main()
