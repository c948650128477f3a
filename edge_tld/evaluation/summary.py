"""Means over groups of sequences: each folder, each attribute, and all of them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from edge_tld.evaluation.annotations import BenchmarkError, read_attributes
from edge_tld.evaluation.measures import Score, combine
from edge_tld.evaluation.plan import grouped
from edge_tld.evaluation.runner import Run

Kind = Literal["sequence", "folder", "attribute", "all"]


class Row(NamedTuple):
    kind: Kind
    name: str
    tracker: str
    sequences: int
    score: Score

    @property
    def label(self) -> str:
        return self.name if self.kind == "sequence" else f"{self.name} ({self.sequences})"


def match_attributes(path: Path, names: Iterable[str]) -> dict[str, set[str]]:
    """The attributes of those sequences that the file lists, by path, by name, or by name without a target number."""
    listed: dict[str, set[str]] = defaultdict(set)
    for name, attributes in read_attributes(path).items():
        listed[_key(name)] |= attributes
    matched = {}
    for name in names:
        own = PurePosixPath(name).name
        keys = [key for key in map(_key, (name, own, re.sub(r"-\d+$", "", own))) if key in listed]
        if keys:
            matched[name] = listed[keys[0]]
    if not matched:
        raise BenchmarkError(f"{path} lists none of these sequences: write a line for each, as in 'Girl, SV, OCC'")
    return matched


def sequence_rows(runs: list[Run]) -> list[Row]:
    """Each tracker's mean over its starts."""
    sequences = grouped(runs, lambda run: (run.clip.sequence.name, run.tracker))
    return [Row("sequence", *names, 1, combine([run.score for run in own])) for names, own in sequences.items()]


def summarise(rows: list[Row], attributes: dict[str, set[str]]) -> list[Row]:
    folders, by_attribute = grouped(rows, lambda row: str(PurePosixPath(row.name).parent)), defaultdict(list)
    for row in rows:
        for attribute in attributes.get(row.name, ()):
            by_attribute[attribute].append(row)
    return [
        *_means("folder", folders if len(folders) > 1 else {}),
        *_means("attribute", by_attribute),
        *_means("all", {"all": rows}),
    ]


def _means(kind: Kind, groups: dict[str, list[Row]]) -> Iterable[Row]:
    for name, rows in sorted(groups.items()):
        for tracker, own in grouped(rows, lambda row: row.tracker).items():
            yield Row(kind, name, tracker, len(own), combine([row.score for row in own]))


def _key(name: str) -> str:
    """Lists write one sequence as Jogging-1, jogging.1 or Jogging_1."""
    return re.sub(r"[-._\s]+", "-", name.casefold())
