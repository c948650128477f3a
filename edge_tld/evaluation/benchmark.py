"""One evaluation from start to finish: run the trackers on every clip, and print and write the results."""

from __future__ import annotations

import logging
import sys
from collections.abc import Mapping
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from edge_tld.evaluation.annotations import BenchmarkError
from edge_tld.evaluation.clips import Clip
from edge_tld.evaluation.decoded import decoded_once
from edge_tld.evaluation.plan import grouped
from edge_tld.evaluation.runner import Run, Start, by_sequence, run_clip
from edge_tld.evaluation.summary import Row, match_attributes, sequence_rows, summarise
from edge_tld.evaluation.tables import Table, append_csv, spread_table, write_boxes

log = logging.getLogger(__name__)


class Benchmark:
    def __init__(self, clips: list[Clip], attribute_list: Path | None = None) -> None:
        self.unread: list[str] = []  # sequences whose footage turned out to be damaged
        self._clips = clips
        self._names = list(by_sequence(clips))
        self._attributes = match_attributes(attribute_list, self._names) if attribute_list else {}
        if attribute_list and (unlisted := [name for name in self._names if name not in self._attributes]):
            log.warning("%s does not list %s", attribute_list, ", ".join(unlisted))

    def run(self, trackers: Mapping[str, Start], output: Path | None = None, plot: bool = False) -> list[Run]:
        """Writes each sequence's results as they come. The first trial's are printed then, and the others' last."""
        labels = set(self._names).union(*self._attributes.values())
        names = dict.fromkeys(clip.trial for clip in self._clips)
        trials = {name: _Trial(name, Table(labels, trackers), output, plot) for name in names}
        first, *later = trials.values()
        if first.name != "plain":
            print(f"Trial: {first.name}")
        sequences = by_sequence(self._clips).items()
        with tqdm(sequences, unit="sequence", leave=False, disable=None) as progress, logging_redirect_tqdm():
            for name, clips in progress:
                progress.set_description(name)
                try:
                    with decoded_once(clips) as decoded:
                        runs = [run for clip in decoded for run in run_clip(clip, trackers)]
                except BenchmarkError as error:
                    log.error("%s is left out: %s", name, error)
                    self.unread.append(name)
                    continue
                for trial, own in grouped(runs, lambda run: run.clip.trial).items():
                    trials[trial].add_sequence(own)
                progress.write(first.lines[-1])
                sys.stdout.flush()
        if first.runs:
            first.close(self._attributes)
            for each in later:
                print(f"\nTrial: {each.name}", *each.lines, sep="\n")
                each.close(self._attributes)
        return [run for each in trials.values() for run in each.runs]


class _Trial:
    def __init__(self, name: str, table: Table, output: Path | None, plot: bool) -> None:
        self.name, self._table = name, table
        self.runs: list[Run] = []
        self.lines: list[str] = []  # each sequence's part of the table
        self._files = _Files(output if name == "plain" else output / name, plot) if output else None

    def add_sequence(self, runs: list[Run]) -> None:
        self.runs += runs
        self.lines.append("\n".join(map(self._table.format, sequence_rows(runs))))
        if self._files:
            self._files.add_sequence(runs)

    def close(self, attributes: dict[str, set[str]]) -> None:
        summary = summarise(sequence_rows(self.runs), attributes)
        print("", *map(self._table.format, summary), sep="\n")
        if spread := spread_table(self.runs):
            print(f"\n{spread}")
        if self._files:
            self._files.add_summary(summary)


class _Files:
    def __init__(self, folder: Path, plot: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._plot = plot

    def add_sequence(self, runs: list[Run]) -> None:
        append_csv(self._folder / "results.csv", sequence_rows(runs))
        first = [run for run in runs if run.clip.start == 0]
        clip = first[0].clip
        for run in first:
            write_boxes(self._folder / "boxes" / run.tracker, clip, run.boxes)
        if clip.trial != "plain":
            write_boxes(self._folder / "truth", clip, first[0].truth)
        if self._plot:
            from edge_tld.evaluation.plots import plot_overlap

            plot_overlap(self._folder / "plots", first)

    def add_summary(self, summary: list[Row]) -> None:
        append_csv(self._folder / "results.csv", summary)
        if self._plot:
            from edge_tld.evaluation.plots import plot_curves

            plot_curves(self._folder / "plots", summary)
