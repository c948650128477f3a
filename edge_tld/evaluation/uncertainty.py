"""How far figures can be trusted: their spread, the error of a gain, and the calibration of `confidence`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edge_tld.evaluation.measures import FOUND_OVERLAP, known_mean, overlaps
from edge_tld.evaluation.plan import grouped
from edge_tld.evaluation.runner import Run

HEADLINE = ("auc", "f", "false_lock", "recovered")
CONFIDENCE_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class Estimate(NamedTuple):
    mean: float
    spread: float

    def __format__(self, style: str) -> str:
        if math.isnan(self.mean):
            return ""
        return f"{self.mean:{style}}" + ("" if math.isnan(self.spread) else f" ±{self.spread:{style.lstrip('+')}}")


class ConfidenceBand(NamedTuple):
    tracker: str
    band: str
    boxes: int
    confidence: float  # their mean
    on_target: float  # the share of them


def between_starts(runs: list[Run], figure: str) -> Estimate:
    """The mean of one tracker's runs, and the standard deviation of that mean from one start to another."""
    starts = grouped(runs, lambda run: run.clip.start).values()
    return _estimate(known_mean(run.score.figures[figure] for run in own) for own in starts)


def gain(differences: Iterable[tuple[str, float]]) -> Estimate:
    """The mean of paired differences, each with its sequence's name, and its standard error.

    Clips of one sequence are not independent, so the error is taken over sequences.
    """
    sequences = grouped(differences, lambda pair: pair[0]).values()
    means = [known_mean(difference for _, difference in own) for own in sequences]
    mean, deviation = _estimate(means)
    return Estimate(mean, deviation / math.sqrt(np.count_nonzero(~np.isnan(means)) or 1))


def gain_in(figure: str, runs: list[Run], reference: list[Run]) -> Estimate:
    """Both lists are of the same clips."""
    pairs = zip(runs, reference, strict=True)
    return gain((run.clip.sequence.name, run.score.figures[figure] - base.score.figures[figure]) for run, base in pairs)


def calibration(runs: list[Run]) -> Iterator[ConfidenceBand]:
    """Every scored box that a tracker gave with a confidence, in bands of that confidence."""
    for tracker, own in grouped(runs, lambda run: run.tracker).items():
        confidence = np.concatenate([np.where(np.isnan(run.boxes[:, 0]), np.nan, run.confidences) for run in own])
        right = np.concatenate([overlaps(run.boxes, run.truth) > FOUND_OVERLAP for run in own])
        counted = np.concatenate([run.scored for run in own]) & ~np.isnan(confidence)
        bands = np.digitize(confidence, CONFIDENCE_EDGES)
        for band, (low, high) in enumerate(itertools.pairwise((0, *CONFIDENCE_EDGES, 1))):
            if (inside := counted & (bands == band)).any():
                figures = int(inside.sum()), float(confidence[inside].mean()), float(right[inside].mean())
                yield ConfidenceBand(tracker, f"{low:g} to {high:g}", *figures)


def _estimate(values: Iterable[float]) -> Estimate:
    known = [value for value in values if not math.isnan(value)]
    return Estimate(known_mean(known), float(np.std(known, ddof=1)) if len(known) > 1 else math.nan)
