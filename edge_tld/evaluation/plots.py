"""Precision, success and per-frame overlap plots. Needs the `plot` extra."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import quote

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge_tld.evaluation.measures import DISTANCE_LEVELS, OVERLAP_LEVELS, overlaps
from edge_tld.evaluation.plan import grouped
from edge_tld.evaluation.runner import Run
from edge_tld.evaluation.summary import Row

_LINE_STYLES = ("-", "--", "-.", ":")


def plot_curves(folder: Path, summary: list[Row]) -> None:
    """The precision and success plots of each group, side by side."""
    groups = grouped(summary, lambda row: "all" if row.kind == "all" else f"{row.kind}-{quote(row.name, '')[:100]}")
    for name, rows in groups.items():
        figure = Figure(figsize=(11, 5.5), layout="constrained")
        figure.suptitle(rows[0].label, parse_math=False)
        precision, success = figure.subplots(1, 2)
        for index, (*_, tracker, _, score) in enumerate(rows):
            style, figures = _LINE_STYLES[index % len(_LINE_STYLES)], score.figures
            precision.plot(DISTANCE_LEVELS, score.precision, style, label=f"{tracker} [{figures['p20']:.3f}]")
            label = f"{tracker} [{figures['auc']:.3f}, {figures['s50']:.3f}]"
            success.plot(OVERLAP_LEVELS, score.success, style, label=label)
        _finish(precision, "Centre error threshold (pixels)", "Precision")
        _finish(success, "Overlap threshold", "Success rate")
        for axes, title in ((precision, "[at 20 pixels]"), (success, "[AUC, at 0.5]")):
            axes.legend(title=title, loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2, fontsize="small")
        _save(figure, folder / f"{name}.png")


def plot_overlap(folder: Path, runs: list[Run]) -> None:
    """Each tracker's overlap on every frame of one sequence."""
    sequence, truth = runs[0].clip.sequence, runs[0].truth
    figure = Figure(figsize=(11, 3.5), layout="constrained")
    figure.suptitle(sequence.name, parse_math=False)
    axes = figure.subplots()
    numbers, absent = np.arange(len(truth)) + sequence.present[0] + 1, np.isnan(truth[:, 0])
    for run in runs:
        overlap = np.where(absent, np.nan, overlaps(run.boxes, truth))
        axes.plot(numbers, overlap, linewidth=1, label=f"{run.tracker} [{run.score.figures['aor']:.3f}]")
    if absent.any():
        axes.fill_between(numbers, absent, step="mid", color="0.88", linewidth=0, label="target absent")
    _finish(axes, "Frame", "Overlap")
    figure.legend(title="[average]", loc="outside right center")
    _save(figure, folder / "overlap" / f"{sequence.name}.png")


def _finish(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label, ylim=(-0.01, 1.01), xmargin=0)
    axes.grid(alpha=0.3)


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
