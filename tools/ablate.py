"""Prints the manual's table of what each part of the tracker earns, by switching off one at a time."""

from __future__ import annotations

import click
import numpy as np

from edge_tld import TrackerConfig
from edge_tld.evaluation.clips import make_clips
from edge_tld.evaluation.measures import known_mean
from edge_tld.evaluation.options import clip_options
from edge_tld.evaluation.plan import Plan, grouped
from edge_tld.evaluation.runner import configured, run_clip, run_clips
from edge_tld.evaluation.sequence import Sequence
from edge_tld.evaluation.tables import markdown
from edge_tld.evaluation.uncertainty import between_starts, gain_in
from edge_tld.tracking.config import PRESETS
from edge_tld.tracking.parameters import ABLATIONS

WHOLE = "The whole tracker"


@click.command()
@click.option("--preset", type=click.Choice(PRESETS[:2]), default=PRESETS[0], show_default=True)
@clip_options(Plan(("plain", "occlude"), starts=2))
def main(sequences: list[Sequence], plan: Plan, preset: str) -> None:
    """Run each of ABLATIONS on the sequences in FOLDERS. All take turns on the same frames."""
    tunings = {WHOLE: {}, **ABLATIONS}
    trackers = {name: configured(TrackerConfig.preset(preset, tuning=tuning)) for name, tuning in tunings.items()}
    runs = run_clips(make_clips(sequences, plan), lambda clip: run_clip(clip, trackers))
    cells = grouped(runs, lambda run: (run.tracker, run.clip.trial))
    columns = [
        (trial, figure)
        for trial in plan.trials
        for figure in (("auc", "false_lock") if trial == "plain" else ("f", "false_lock", "recovered"))
        if not np.isnan(between_starts(cells[WHOLE, trial], figure).mean)
    ]
    seconds = {
        name: known_mean(1 / run.score.figures["fps"] for run in cells[name, plan.trials[0]]) for name in trackers
    }
    rows = [
        [
            name,
            *(f"{between_starts(cells[name, trial], figure).mean:.3f}" for trial, figure in columns),
            f"{seconds[name] / seconds[WHOLE]:.2f}",
        ]
        for name in trackers
    ]
    errors = [
        np.median([gain_in(figure, cells[name, trial], cells[WHOLE, trial]).spread for name in ABLATIONS])
        for trial, figure in columns
    ]
    rows.append(["Usual standard error of a difference", *(f"{error:.3f}" for error in errors), ""])
    click.echo(markdown(["", *(f"{trial}: `{figure}`" for trial, figure in columns), "Time"], rows))


if __name__ == "__main__":
    main()
