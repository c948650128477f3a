"""Fits the weights in edge_tld/tracking/learn/verifier.json, by logistic regression on what the tracker meets.

New cue weights shift the scale that the decision's parameters are on, so tune those afterwards, and fit the
confidence last.
"""

from __future__ import annotations

import collections
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import click
import numpy as np
from tqdm import tqdm

from edge_tld import Tracker, TrackerConfig
from edge_tld.evaluation.clips import Clip, make_clips
from edge_tld.evaluation.options import clip_options
from edge_tld.evaluation.plan import TRIAL_FRAMES, Plan
from edge_tld.evaluation.runner import follow
from edge_tld.evaluation.sequence import Sequence
from edge_tld.tracking.learn.verifier import WEIGHTS, Verifier
from tools.tune import split

USUAL_PLAN = Plan(("tap", "cutaway", "occlude", "vanish"), frames=TRIAL_FRAMES)
QUICK = {"strength": 1, "peak": 1, "second_peak": -1, "relative": 1, "conservative": 1, "novelty": -1}
QUICK |= {"palette": 1, "outside": -1}
NETWORKS = {"same": 1, "spread": -1, "faded": 1, "objectness": 1}
# The sign that each weight must have. There are too few sequences to believe a fit that says otherwise.
SIGNS = {
    "quick": QUICK,
    "full": QUICK | NETWORKS | {"discriminant": 1},
    "identity": NETWORKS | {"second_peak": -1, "peak": 1},
    "confidence": {"belief": 1, "on_probation": -1, "second_peak": -1, "identity": 1, "same": 1, "usual_sameness": 1}
    | {"usual_distance": -1, "age": -1, "finds": -1},
}
RIDGE = {"quick": 0.03, "full": 0.03, "identity": 0.02, "confidence": 0.01}
RIGHT, WRONG = 0.3, 0.1  # overlaps with the truth
POISONED = 10  # wrong boxes that were trusted, after which a run's model is of something else


class Example(NamedTuple):
    cues: Mapping[str, float]
    right: bool
    group: tuple[object, ...]  # no group may outweigh the others by its length
    models: tuple[str, ...] = ()  # that learn from it


def looks(clips: list[Clip]) -> Iterator[Example]:
    """Every box that the networks are asked about. They are asked more freely than usual, and deny nothing."""
    seen, scrutinise = [], Verifier.scrutinise
    tuning = {"refiner.hopeless_odds": -3.0, "refiner.seconds": 0.12, "learning.denial": 0}
    tracker = Tracker(TrackerConfig.preset("edge", tuning=tuning))
    with mock.patch.object(Verifier, "scrutinise", lambda *call: seen.append(scrutinise(*call)) or seen[-1]):
        for clip in tqdm(clips, disable=None):
            wrong = 0
            for sample, result in follow(clip, tracker):
                for look in seen if sample.scored else ():
                    box = look.followed.pose.box
                    overlap, reported = box.overlap(sample.truth) if sample.truth else 0, box == result.box
                    wrong += reported and overlap < WRONG
                    models = ("quick", "full") * (wrong < POISONED) + ("identity",) * reported
                    if not WRONG < overlap < RIGHT:
                        right = overlap > WRONG
                        yield Example(look.cues, right, (clip.sequence.name, right, reported), models)
                seen.clear()


def reports(clips: list[Clip]) -> Iterator[Example]:
    """Every box that is reported."""
    latest, risks, tracker = {}, Verifier.risks, Tracker()
    with mock.patch.object(Verifier, "risks", lambda *call: latest.update(risks(*call)) or latest):
        for clip in tqdm(clips, disable=None):
            for sample, result in follow(clip, tracker):
                if result.box and sample.scored and latest:
                    yield Example(
                        dict(latest),
                        bool(sample.truth) and result.box.overlap(sample.truth) > RIGHT,
                        (),
                        ("confidence",),
                    )
            latest.clear()


def fit(model: str, examples: list[Example], names: list[str] | None = None) -> dict[str, float]:
    names = ["bias", *SIGNS[model]] if names is None else names
    examples = [example for example in examples if model in example.models]
    cues = np.array([[example.cues[name] for name in names] for example in examples])
    right, sizes = np.array([example.right for example in examples]), collections.Counter(one.group for one in examples)
    shares = np.array([1 / (sizes[example.group] + 40) for example in examples])
    if model == "confidence":
        shares /= shares.sum()
    else:  # the decision adds its own prior
        shares /= 2 * np.where(right, shares[right].sum(), shares[~right].sum())
    weights, ridge = np.zeros(len(names)), np.diag(RIDGE[model] * cues.var(axis=0) + 1e-9)
    for _ in range(12):
        chances = 1 / (1 + np.exp(-cues @ weights))
        curvature = (cues.T * shares * chances * (1 - chances)) @ cues + ridge
        weights -= np.linalg.solve(curvature, cues.T @ (shares * (chances - right)) + ridge @ weights)
    kept = [name for name, weight in zip(names, weights, strict=True) if weight * SIGNS[model].get(name, 0) >= 0]
    return fit(model, examples, kept) if kept != names else dict(zip(names, weights.round(3).tolist(), strict=True))


@click.command()
@click.option("--part", type=click.Choice(["cues", "confidence"]), required=True)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A whole verifier.json.")
@clip_options(USUAL_PLAN)
def main(sequences: list[Sequence], plan: Plan, part: str, output: Path) -> None:
    """Fit on the tuning half of the sequences in FOLDERS. `edge-tld eval --calibration` checks the confidence."""
    clips = make_clips(split(sequences, 0)[0], replace(plan, only=()))
    examples = list(looks(clips) if part == "cues" else reports(clips))
    models = sorted({model for example in examples for model in example.models})
    output.write_text(json.dumps(WEIGHTS | {model: fit(model, examples) for model in models}, indent=2) + "\n")


if __name__ == "__main__":
    main()
