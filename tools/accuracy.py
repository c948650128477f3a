"""Fails if the tracker has become less accurate than a committed table says. `make accuracy` runs it."""

from __future__ import annotations

import csv
import math
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import click
from pydantic import TypeAdapter, ValidationError

from edge_tld import TrackerConfig
from edge_tld.evaluation.annotations import BenchmarkError, read_text
from edge_tld.evaluation.clips import make_clips
from edge_tld.evaluation.layouts import find_sequences
from edge_tld.evaluation.measures import known_mean
from edge_tld.evaluation.options import plain_errors
from edge_tld.evaluation.plan import TRIALS, Plan, grouped
from edge_tld.evaluation.runner import Run, Start, configured, run_clip, run_clips
from edge_tld.evaluation.sequence import Sequence
from edge_tld.evaluation.tables import markdown
from edge_tld.evaluation.uncertainty import between_starts
from edge_tld.tracking.config import PRESETS

TABLE = Path(__file__).with_suffix(".csv")
# The worst change in a mean that passes, on 50 sequences. Another processor moves the figures by about half of this.
TOLERANCES = {"auc": -0.02, "f": -0.02, "false_lock": 0.02, "recovered": -0.08}
TOLERANCE_SEQUENCES = 50


class Entry(NamedTuple):
    tracker: str
    trial: str
    starts: int
    sequence: str  # without its folder, so that the table fits any copy
    auc: float
    f: float
    false_lock: float
    recovered: float


def presets_named(names: Iterable[str]) -> dict[str, Start]:
    return {name: configured(TrackerConfig.preset(name)) for name in names}


def run_trials(sequences: list[Sequence], trials: Mapping[str, Mapping[str, Start]], starts: int) -> list[Run]:
    """Each trial has its own trackers. All the starts share its frames, so each clip is rendered once."""
    for name, own in grouped(sequences, short_name).items():
        if len(own) > 1:
            raise BenchmarkError(f"{own[0].name} and {own[1].name} would both be {name} in the table: rename one")
    clips = make_clips(sequences, Plan(tuple(trials)))
    return run_clips(clips, lambda clip: run_clip(clip, trials[clip.trial], starts))


def entries_of(runs: list[Run]) -> list[Entry]:
    cells = grouped(runs, lambda run: (run.tracker, run.clip.trial, short_name(run.clip.sequence)))
    return [
        Entry(tracker, trial, len(own), sequence, *(round(between_starts(own, name).mean, 3) for name in TOLERANCES))
        for (tracker, trial, sequence), own in cells.items()
    ]


def merged(old: list[Entry], new: list[Entry]) -> list[Entry]:
    """The new entries replace all that their trackers had."""
    trackers = {entry.tracker for entry in new}
    return sorted([*new, *(entry for entry in old if entry.tracker not in trackers)])


def update_table(path: Path, entries: list[Entry]) -> None:
    rows = [Entry._fields, *merged(read_table(path) if path.exists() else [], entries)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def read_table(path: Path) -> list[Entry]:
    try:
        entries = TypeAdapter(list[Entry]).validate_python(list(csv.DictReader(read_text(path).splitlines())))
    except ValidationError as error:
        raise BenchmarkError(f"{path}, line {error.errors()[0]['loc'][0] + 2} is damaged: delete the table") from None
    if unknown := {entry.trial for entry in entries}.difference(TRIALS):
        raise BenchmarkError(f"{path} has the unknown trial {min(unknown)!r}: delete the table")
    return entries


def check(table: list[Entry], sequences: list[Sequence], presets: Collection[str], trials: Collection[str]) -> bool:
    """Prints each mean beside the table's, over the sequences that both have. Returns whether all pass."""
    table = [entry for entry in table if entry.tracker in presets and entry.trial in trials]
    listed = [sequence for sequence in sequences if short_name(sequence) in {entry.sequence for entry in table}]
    if not listed:
        raise BenchmarkError("the table has none of these sequences: write one for them with --rewrite")
    by_trial = grouped(table, lambda entry: entry.trial)
    trackers = {trial: presets_named(entry.tracker for entry in own) for trial, own in by_trial.items()}
    expected = {entry[:4]: entry for entry in table}
    measured = [entry for entry in entries_of(run_trials(listed, trackers, table[0].starts)) if entry[:4] in expected]
    rows = []
    for names, own in grouped(measured, lambda entry: entry[:2]).items():
        for figure, tolerance in TOLERANCES.items():
            before = known_mean(getattr(expected[entry[:4]], figure) for entry in own)
            now = known_mean(getattr(entry, figure) for entry in own)
            allowed = tolerance * math.sqrt(max(TOLERANCE_SEQUENCES / len(own), 1))  # a mean of fewer is noisier
            loss = (now - before) / allowed
            verdict = "WORSE" if loss > 1 else "better" if loss < -1 else ""
            if not math.isnan(loss):
                rows.append([*names, figure, f"{before:.3f}", f"{now:.3f}", f"{allowed:+.3f}", verdict])
    click.echo(f"{len(listed)} of the table's {len({entry.sequence for entry in table})} sequences are here.\n")
    click.echo(markdown(["preset", "trial", "figure", "table", "now", "tolerance", ""], rows))
    return all(row[-1] != "WORSE" for row in rows)


def short_name(sequence: Sequence) -> str:
    return PurePosixPath(sequence.name).name


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--table", type=click.Path(dir_okay=False, path_type=Path), default=TABLE)
@click.option("--rewrite", is_flag=True, help="Replace these presets' scores in the table.")
@click.option("--preset", "presets", multiple=True, type=click.Choice(PRESETS), default=PRESETS[:2])
@click.option("--trial", "trials", multiple=True, type=click.Choice(TRIALS), default=("plain", "cutaway", "occlude"))
@click.option("--starts", type=click.IntRange(1, 100), default=2, help="With --rewrite; a check uses the table's.")
def main(folder: Path, table: Path, rewrite: bool, presets: tuple[str, ...], trials: tuple[str, ...], starts: int):
    """Score the sequences in FOLDER as the table's were, and compare."""
    with plain_errors():
        sequences = find_sequences([folder])
        if rewrite:
            trackers = dict.fromkeys(trials, presets_named(presets))
            update_table(table, entries_of(run_trials(sequences, trackers, starts)))
        elif not check(read_table(table), sequences, presets, trials):
            raise click.ClickException("accuracy has fallen. If that is meant, write the table again with --rewrite")


if __name__ == "__main__":
    main()
