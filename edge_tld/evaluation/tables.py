"""Results as text: the printed tables, the CSV file, and each run's boxes."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from edge_tld.evaluation.clips import Clip
from edge_tld.evaluation.measures import COUNTS
from edge_tld.evaluation.plan import grouped
from edge_tld.evaluation.runner import Run
from edge_tld.evaluation.summary import Row
from edge_tld.evaluation.uncertainty import HEADLINE, ConfidenceBand, between_starts, calibration, gain_in

_DECIMALS = {**dict.fromkeys(COUNTS, 0), "offset": 1, "fps": 1}


class Table:
    """Formats rows one at a time, so that each can be printed as soon as it is known."""

    def __init__(self, names: Iterable[str], trackers: Iterable[str]) -> None:
        self._name_width = max(map(len, ("sequence", *names))) + len(" (100)")
        self._tracker_width = max(map(len, ("tracker", *trackers)))
        self._headed = False

    def format(self, row: Row) -> str:
        cells = {name: f"{value:.{_DECIMALS.get(name, 3)}f}" for name, value in row.score.figures.items()}
        heading = "" if self._headed else self._line("sequence", "tracker", {name: name for name in cells}) + "\n"
        self._headed = True
        return heading + self._line(row.label, row.tracker, cells)

    def _line(self, label: str, tracker: str, cells: dict[str, str]) -> str:
        figures = " ".join(text.rjust(max(len(name), 7 if name == "fps" else 6)) for name, text in cells.items())
        return f"{label:<{self._name_width}} {tracker:<{self._tracker_width}} {figures}"


def markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Aligned, so that it reads as well in a terminal as in the manual."""
    lines = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def spread_table(runs: list[Run]) -> str | None:
    """None if there is no spread to show: one start, and no second tracker or sequence."""
    trackers = grouped(runs, lambda run: run.tracker)
    (first, reference), *others = trackers.items()
    rows = [
        [f"{name}: mean ± deviation between starts", *(f"{between_starts(own, each):.3f}" for each in HEADLINE)]
        for name, own in trackers.items()
        if own[-1].clip.start > 0
    ] + [
        [f"{name} - {first}: gain ± standard error", *(f"{gain_in(each, own, reference):+.3f}" for each in HEADLINE)]
        for name, own in others
        if own[0].clip.sequence.name != own[-1].clip.sequence.name
    ]
    return markdown(["all", *HEADLINE], rows) if rows else None


def calibration_table(runs: list[Run]) -> str:
    rows = [[f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in band] for band in calibration(runs)]
    return markdown(ConfidenceBand._fields, rows)


def append_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for row in rows:
            if file.tell() == 0:
                writer.writerow(["kind", "name", "tracker", "sequences", *row.score.figures])
            figures = ["" if math.isnan(value) else f"{round(value, 5):.10g}" for value in row.score.figures.values()]
            writer.writerow([row.kind, _as_text(row.name), _as_text(row.tracker), row.sequences, *figures])


def write_boxes(folder: Path, clip: Clip, boxes: np.ndarray) -> None:
    """In the ground truth's own form, so that other toolkits can read them."""
    path = folder / f"{clip.sequence.name}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    before_the_start = np.full((clip.sequence.present[0], 4), np.nan)
    np.savetxt(path, np.add([*before_the_start, *boxes], (1, 1, 0, 0)), fmt="%.3f", delimiter=",")


def _as_text(name: str) -> str:
    """A spreadsheet would run a name such as `=1+1` as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
