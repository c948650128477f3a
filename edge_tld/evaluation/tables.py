"""Results as text: the printed table, the CSV file, and each run's boxes."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from edge_tld.evaluation.measures import COUNTS
from edge_tld.evaluation.runner import Run
from edge_tld.evaluation.summary import Row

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


def append_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for row in rows:
            if file.tell() == 0:
                writer.writerow(["kind", "name", "tracker", "sequences", *row.score.figures])
            figures = ["" if math.isnan(value) else f"{round(value, 5):.10g}" for value in row.score.figures.values()]
            writer.writerow([row.kind, _as_text(row.name), row.tracker, row.sequences, *figures])


def write_boxes(folder: Path, run: Run) -> None:
    """In the ground truth's own form, so that other toolkits can read them."""
    path = folder / run.tracker / f"{run.sequence.name}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.add(run.boxes, (1, 1, 0, 0)), fmt="%.3f", delimiter=",")


def _as_text(name: str) -> str:
    """A spreadsheet would run a name such as `=1+1` as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
