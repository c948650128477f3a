"""One evaluation from start to finish: find the sequences, run the trackers, print and write the results."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from edge_tld.evaluation.annotations import BenchmarkError
from edge_tld.evaluation.layouts import find_sequences
from edge_tld.evaluation.runner import Run, Start, run_sequence
from edge_tld.evaluation.sequence import Sequence
from edge_tld.evaluation.summary import Row, match_attributes, summarise
from edge_tld.evaluation.tables import Table, append_csv, write_boxes

log = logging.getLogger(__name__)


class Benchmark:
    """Reads and checks all the labels first, so that a mistake in them shows before hours of tracking."""

    def __init__(self, folders: Iterable[Path], attribute_list: Path | None = None) -> None:
        self.sequences = find_sequences(folders)
        self._names = [sequence.name for sequence in self.sequences]
        self._attributes = match_attributes(attribute_list, self._names) if attribute_list else {}
        if attribute_list and (unlisted := [name for name in self._names if name not in self._attributes]):
            log.warning("%s does not list %s", attribute_list, ", ".join(unlisted))

    def run(self, trackers: Mapping[str, Start], output: Path | None = None, plot: bool = False) -> list[Sequence]:
        """Prints and writes each sequence's results as they come. Returns the sequences that could not be read."""
        cv2.setNumThreads(1)  # times are of one thread
        table = Table(set(self._names).union(*self._attributes.values()), trackers)
        files = _Files(output, plot) if output else None
        runs: list[Run] = []
        unread = []
        total = sum(len(sequence.truth) for sequence in self.sequences)
        with tqdm(total=total, unit="frame", leave=False, disable=None) as progress, logging_redirect_tqdm():
            for sequence in self.sequences:
                progress.set_description(sequence.name)
                try:
                    own = run_sequence(sequence, trackers, progress.update)
                except BenchmarkError as error:
                    log.error("%s is left out: %s", sequence.name, error)
                    unread.append(sequence)
                    continue
                runs += own
                if files:
                    files.add_sequence(own)
                progress.write("\n".join(table.format(Row.of(run)) for run in own))
                sys.stdout.flush()
        if runs:
            summary = summarise(runs, self._attributes)
            print("", *map(table.format, summary), sep="\n")
            if files:
                files.add_summary(summary)
        return unread


class _Files:
    def __init__(self, folder: Path, plot: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._plot = plot

    def add_sequence(self, runs: list[Run]) -> None:
        append_csv(self._folder / "results.csv", map(Row.of, runs))
        for run in runs:
            write_boxes(self._folder / "boxes", run)
        if self._plot:
            from edge_tld.evaluation.plots import plot_overlap

            plot_overlap(self._folder / "plots", runs)

    def add_summary(self, summary: list[Row]) -> None:
        append_csv(self._folder / "results.csv", summary)
        if self._plot:
            from edge_tld.evaluation.plots import plot_curves

            plot_curves(self._folder / "plots", summary)
