"""Every tunable number of the default tracker, in one frozen tree. Importing it loads no compiler."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

EARLY = 0.9  # share of an interval after which it is due, since frames never fall exactly on it


class Tunable(NamedTuple):
    value: float
    low: float
    high: float
    unit: str
    reason: str


def _tunable(value: float, low: float, high: float, unit: str, reason: str) -> Any:
    return dataclasses.field(default=value, metadata={"range": (low, high, unit, reason)})


@dataclass(frozen=True)
class FilterParameters:
    cells: int = _tunable(24, 16, 32, "cells, in eights", "across the window; its cost grows with their square")
    padding: float = _tunable(4.0, 2.5, 5.0, "box sides", "the window: how far the target may move in a frame")
    mask: float = _tunable(0.912, 0.8, 1.4, "boxes", "a little over one, to take in the target's outline")
    label_width: float = _tunable(0.115, 0.05, 0.2, "box sides", "narrow is exact, and wide forgives deformation")
    inertia: float = _tunable(42.3, 30, 500, "power", "the pull toward the present filter")
    step: float = _tunable(2.59, 0.5, 3.5, "steps", "over-relaxed, because the mask takes most of a step away")
    colour_mix: float = _tunable(0.438, 0, 0.6, "share", "of colour in the response; colour survives deformation")
    colour_seconds: float = _tunable(1.07, 0.2, 5, "s", "how long the colour histograms remember")


@dataclass(frozen=True)
class AlignmentParameters:
    cells: int = _tunable(20, 10, 24, "cells", "across a template two boxes wide")
    shift_gain: float = _tunable(0.593, 0, 1, "share of a step", "the filter has the larger say in position")
    scale_gain: float = _tunable(0.405, 0, 1, "share of a step", "damps noise in the size")
    aspect_gain: float = _tunable(0.101, 0, 0.5, "share of a step", "limbs and turning look like a change of shape")
    memory_seconds: float = _tunable(1.58, 0.3, 5, "s", "how long the template remembers")
    least_turn: float = _tunable(0.08, 0.02, 1, "radians", "a lasting turn under this is left to the filter to learn")
    most_mismatch: float = _tunable(0.571, 0, 1, "share of cells", "only a rigid target shows how it has turned")
    turn_seconds: float = _tunable(0.15, 0.03, 1, "s", "how long a turn must last, since a stride is not one")
    upright_seconds: float = _tunable(1.5, 0.3, 10, "s", "in which a slight lean is let go")


@dataclass(frozen=True)
class FollowerParameters:
    lead: float = _tunable(0.658, 0, 1, "share", "of the expected motion; a shaken camera's velocity overshoots")
    young_seconds: float = _tunable(0.56, 0, 1, "s", "at the start, in which every frame is checked and learnt")
    learn_seconds: float = _tunable(0.12, 0.02, 0.5, "s", "between the filter's updates; half that in a change")
    skip_seconds: float = _tunable(0.0706, 0, 0.5, "s", "between alignments while nothing changes")
    check_seconds: float = _tunable(0.0699, 0, 0.5, "s", "between checks of likeness while the peak is steady")
    calm: float = _tunable(0.019, 0, 0.1, "share", "a change of size under which checks may be skipped")
    steady: float = _tunable(0.845, 0.5, 1.2, "usual peaks", "a weaker peak means that the target is changing")
    history_seconds: float = _tunable(1.7, 0.3, 5, "s", "of peaks in the failure test")
    least_spread: float = _tunable(0.12, 0.02, 0.3, "mean peaks", "the failure test's floor on sigma")
    reshape: float = _tunable(
        0.299, 0, 1, "share", "of the refiner's answer that is taken while the target is not seen"
    )
    leash: float = _tunable(1.17, 1, 2, "factor", "how far the size may stray while the target is not seen")


@dataclass(frozen=True)
class LookAlikeParameters:
    peak_ratio: float = _tunable(0.35, 0.2, 1, "share", "of the best peak, over which the second is another object")
    course: float = _tunable(0.377, 0, 2, "e-folds", "that a peak loses against the other for being a box off course")
    known_seconds: float = _tunable(0.03, 0, 1, "s", "for which it must be seen before its course is believed")
    crossing_seconds: float = _tunable(1.5, 0, 4, "s", "for which that course holds while the two overlap")


@dataclass(frozen=True)
class RefinerParameters:
    seconds: float = _tunable(0.373, 0, 1, "s", "between calls while the track is sure")
    unsure_seconds: float = _tunable(0.109, 0, 0.3, "s", "between calls while it is not")
    fall: float = _tunable(
        2.81, 0.3, 6, "log-odds", "of the quick cues since the last call, at which it is called at once"
    )
    unsure_odds: float = _tunable(-0.947, -8, 8, "log-odds", "of the quick cues, under which the track is not sure")
    hopeless_odds: float = _tunable(
        -1.72, -10, 0, "log-odds", "of the quick cues, under which a candidate is spared it"
    )
    first_is_enough: float = _tunable(3.1, -8, 8, "log-odds", "over which the fitter is not asked")
    unlike_first: float = _tunable(1.44, -8, 8, "log-odds", "under which a later view is tried as well")
    proven_seconds: float = _tunable(3.0, 1, 20, "s", "that a view must survive for the refiner to compare with it")
    wander: float = _tunable(0.477, 0, 1.5, "boxes in a root second", "how fast the aligned size goes wrong")
    rigid: float = _tunable(0.44, 0.1, 1, "share of cells", "the mismatch at which it does; less, and it wanders less")
    centre_wander: float = _tunable(1.09, 0, 2, "share", "how fast the centre does, against the size")
    tolerance: float = _tunable(1.0, 0, 2, "spreads", "of its answer are ignored: they may be its own bias")
    ignored: float = _tunable(0.713, 0, 1, "share", "of that; the rest draws back a size that went wrong")
    centre_seconds: float = _tunable(1.97, 0.05, 100, "s", "in which the box returns to the filter's centre")
    half_trusted: float = _tunable(1.6, -4, 4, "log-odds", "that it is the same object, at which its box counts half")
    cover_power: float = _tunable(0.458, 0, 12, "power", "of the share in view; it would box only what it can see")
    shrink_share: float = _tunable(
        0.271, 0.1, 1.5, "share", "of its gain for shrinking, since a part may be out of sight"
    )
    centre_ignored: float = _tunable(0.706, 0, 1, "share", "the same for the centre")
    merge_seconds: float = _tunable(1.19, 0.01, 20, "s", "in which the filter and the template take up a correction")


@dataclass(frozen=True)
class DecisionParameters:
    belief_seconds: float = _tunable(0.0443, 0.01, 0.3, "s", "over which looks are averaged")
    benefit: float = _tunable(0.481, 0, 5, "log-odds", "of the doubt: the most that good looks add to a bad one")
    usual_seconds: float = _tunable(0.433, 0.2, 5, "s", "over which a track's usual belief is taken")
    hold: float = _tunable(-0.939, -4, 1, "log-odds", "a trusted track is reported down to this")
    hold_share: float = _tunable(0.256, 0, 1, "share", "of its usual belief is added: a clear target is missed sooner")
    hysteresis: float = _tunable(0.775, 0, 3, "log-odds", "more that it needs to be reported again")
    hop: float = _tunable(0.418, 0.1, 3, "boxes", "from the prediction, beyond which the filter may be on a neighbour")
    hop_speed: float = _tunable(
        1.04, 0, 4, "share", "of its expected motion is added to that: a quick target is erratic"
    )
    after_hop: float = _tunable(-0.0202, -2, 3, "log-odds", "that it needs after such a hop")
    find: float = _tunable(-0.401, -3, 2, "log-odds", "that anything else needs to be reported")
    find_share: float = _tunable(0.187, 0, 1, "share", "of the usual belief is added, just after a loss")
    time_penalty: float = _tunable(0.532, 0, 2, "log-odds", "more after a long search")
    time_seconds: float = _tunable(1.26, 0.2, 10, "s", "in which the one gives way to the other")
    distance_penalty: float = _tunable(0.264, 0, 1, "log-odds", "for each e-fold of the distance from the prediction")
    unplaced_penalty: float = _tunable(-0.141, -1.5, 1.5, "log-odds", "in place of that, once the prediction is lost")
    framing_penalty: float = _tunable(0.137, 0, 1, "log-odds", "then, for each e-fold from its last place in the frame")
    size_penalty: float = _tunable(0.275, 0, 3, "log-odds", "for each e-fold of the size")
    heading_penalty: float = _tunable(1.56, 0, 3, "log-odds", "at another heading, since there are eleven of them")
    unknown_penalty: float = _tunable(0.6, 0, 3, "log-odds", "for a loaded target, sought at every size and heading")
    foreign_penalty: float = _tunable(0.906, 0, 3, "log-odds", "in a scene quite unlike the one where it was lost")
    reach: float = _tunable(0.33, 0.3, 4, "box sides", "from the prediction, within which the target may be at once")
    speed: float = _tunable(2.24, 0, 10, "box sides a second", "at which that grows")
    reach_penalty: float = _tunable(0.617, 0, 4, "log-odds", "beyond it")
    bystander: float = _tunable(0.798, 0.4, 0.8, "relative similarity", "under which what is beyond it is someone else")
    bystander_odds: float = _tunable(
        0.214, -2, 4, "log-odds", "over which a candidate there may be the target, in a leap"
    )
    switch: float = _tunable(0.543, 0.3, 5, "log-odds", "by which a rival must beat a trusted box")
    contest: float = _tunable(0.331, 0, 3, "log-odds", "by which it must beat one on probation")
    follow_margin: float = _tunable(1.19, 0, 3, "log-odds", "a candidate this far under its bar is worth following")
    abandon: float = _tunable(-2.68, -6, -1, "log-odds", "under which a box is no longer followed")
    grace_seconds: float = _tunable(0.633, 0, 2, "s", "a track that is back within this needs no probation")
    doubt_seconds: float = _tunable(0.922, 0, 4, "s", "after which an unreported track is one candidate like any other")
    probation_seconds: float = _tunable(4.54, 0, 10, "s", "before a find that barely passed may write to the memory")
    proof_margin: float = _tunable(1.02, 0.1, 3, "log-odds", "of lead over its bar shorten that by an e-fold")
    audition_seconds: float = _tunable(0.2, 0, 2, "s", "at its start, in which not even the follower learns from it")
    probation_slack: float = _tunable(1.08, 0, 3, "log-odds", "that it may fall under its bar meanwhile")
    learn: float = _tunable(-0.256, -6, 4, "log-odds", "over which the follower learns")
    trust: float = _tunable(-1.77, -6, 5, "log-odds", "over which the detector and the object model learn")
    least_identity: float = _tunable(-1.17, -5, 3, "log-odds", "under which it is not one of the target's views")
    most_covered: float = _tunable(0.693, 0.1, 1, "share", "of the target, over which nothing is learnt")
    least_inside: float = _tunable(
        0.875, 0.3, 1, "share", "beyond the frame there is only its repeated border to learn"
    )
    sure: float = _tunable(1.66, -4, 4, "log-odds", "over which checks may be skipped, and no search is needed")


@dataclass(frozen=True)
class LearningParameters:
    settle_seconds: float = _tunable(0.978, 0, 3, "s", "that a view must survive to count as conservative")
    usual_seconds: float = _tunable(0.671, 0.1, 5, "s", "over which the target's usual distance and colour are taken")
    lasting_seconds: float = _tunable(4.0, 1, 20, "s", "the same for what a slow fade must not drag along")
    known_other: float = _tunable(11.2, 0, 40, "log-odds", "for each unit of similarity that is a look-alike's")
    identity_seconds: float = _tunable(0.283, 0.02, 1.5, "s", "over which the networks' answers are averaged")
    denied: float = _tunable(-0.733, -3, 2, "log-odds", "of that average, under which they deny that it is the target")
    denial: float = _tunable(0.953, 0, 6, "factor", "by which a denial lowers the odds")
    unvouched: float = _tunable(
        0.065, 0, 0.3, "relative similarity", "less, to store a view that the networks have not seen"
    )
    fern_positive: float = _tunable(0.596, 0.3, 1, "score", "under which the ferns learn the target")
    fern_negative: float = _tunable(0.143, 0, 0.6, "score", "over which they learn anything else")
    positive: float = _tunable(0.66, 0.5, 0.9, "relative similarity", "under which a view of the target is stored")
    negative: float = _tunable(0.469, 0.2, 0.6, "relative similarity", "over which a look-alike is stored")


@dataclass(frozen=True)
class SearchParameters:
    survey_seconds: float = _tunable(0.399, 0.03, 2, "s", "between looks for look-alikes while tracking")
    doubt_seconds: float = _tunable(0.0878, 0, 0.5, "s", "between looks nearby while the track is not sure")
    local_area: float = _tunable(4.5, 2, 7, "box sides", "around the prediction, searched on every frame in doubt")
    windows: int = _tunable(36800, 0, 60_000, "a frame", "bounds the time of a frame while the target is lost")
    fade_seconds: float = _tunable(2.33, 0.2, 30, "s", "in which the effort falls, unless new ground comes into view")
    least_effort: float = _tunable(0.174, 0.05, 1, "share", "to which it falls")
    foreign_effort: float = _tunable(0.64, 0.05, 1, "share", "of it, in a scene quite unlike the target's")
    probation_effort: float = _tunable(0.0332, 0, 1, "share", "that goes on while a find is on probation")
    first_shape: float = _tunable(
        0.384, 0.05, 5, "logarithm", "of the aspect, beyond which the first shape is sought too"
    )
    other_headings: float = _tunable(0.0819, 0, 0.8, "share", "of the effort, for headings that were not predicted")
    unknown_effort: float = _tunable(3.0, 1, 8, "factor", "for a loaded target, whose size and heading are unknown")
    candidates: int = _tunable(6, 1, 16, "a frame", "windows that reach the nearest neighbour")
    variance: float = _tunable(0.354, 0, 0.6, "share", "of the target's, under which a window is flat")


@dataclass(frozen=True)
class CameraParameters:
    glance_seconds: float = _tunable(0.14, 0.05, 1, "s", "between thumbnails while tracking")
    idle_seconds: float = _tunable(0.19, 0, 1, "s", "between registrations while lost, if the camera is slow")
    trusted: float = _tunable(0.514, 0.2, 1, "correlation", "over which two thumbnails give the camera's motion")
    cut: float = _tunable(0.393, 0, 0.8, "correlation", "under which they show different scenes")
    unmatched_seconds: float = _tunable(0.267, 0.05, 1, "s", "with no such match, after which the scene is another")
    drift_seconds: float = _tunable(3.4, 0.1, 10, "s", "for which a hidden target keeps most of its velocity")
    jolt: float = _tunable(1.2, 0.1, 5, "log-odds", "a fall in one frame that prompts a check of the exposure")
    graphics_seconds: float = _tunable(0.09, 0, 1, "s", "between looks for graphics fixed to the frame; zero for none")
    relight_seconds: float = _tunable(5.0, 0, 30, "s", "for which a sudden change of exposure or colour is undone")


@dataclass(frozen=True)
class Parameters:
    filter: FilterParameters = FilterParameters()
    alignment: AlignmentParameters = AlignmentParameters()
    follower: FollowerParameters = FollowerParameters()
    look_alike: LookAlikeParameters = LookAlikeParameters()
    refiner: RefinerParameters = RefinerParameters()
    decision: DecisionParameters = DecisionParameters()
    learning: LearningParameters = LearningParameters()
    search: SearchParameters = SearchParameters()
    camera: CameraParameters = CameraParameters()

    def changed(self, values: Mapping[str, float]) -> Parameters:
        """A copy with these values, each named `part.parameter`."""
        known, parts = self.tunables(), dict(vars(self))
        for name, value in values.items():
            if name not in known:
                raise ValueError(f"unknown parameter {name!r}")
            default, low, high, unit, _ = known[name]
            if not low <= value <= high:
                raise ValueError(f"{name} is {value:g}, and must be from {low:g} to {high:g} ({unit})")
            part, key = name.split(".")
            parts[part] = dataclasses.replace(parts[part], **{key: type(default)(value)})
        return Parameters(**parts)

    def tunables(self) -> dict[str, Tunable]:
        return {
            f"{name}.{field.name}": Tunable(getattr(part, field.name), *field.metadata["range"])
            for name, part in vars(self).items()
            for field in dataclasses.fields(part)
        }


_LEAN = {
    "filter.cells": 16,
    "filter.padding": 3.0,
    "alignment.cells": 12,
    "follower.learn_seconds": 0.3,
    "follower.skip_seconds": 0.3,
    "follower.calm": 0.04,
    "follower.steady": 0.8,
    "refiner.seconds": 0.6,
    "refiner.unsure_odds": -1.0,
    "refiner.first_is_enough": 0.0,
    "search.survey_seconds": 0.9,
    "search.local_area": 3.3,
    "search.windows": 10_000,
    "search.candidates": 2,
    "camera.glance_seconds": 0.4,
    "camera.idle_seconds": 0.25,
    "camera.graphics_seconds": 0.19,
}
_AS_PUBLISHED = {
    "camera.relight_seconds": 0.0,
    "camera.graphics_seconds": 0.0,
}  # the papers' parts have the papers' constants, beside their code
_PRESET_VALUES: dict[str, Mapping[str, float]] = {"edge": {}, "lean": _LEAN}
ABLATIONS: dict[str, dict[str, float]] = {
    "Without the refiner's box": {"refiner.wander": 0, "follower.reshape": 0},
    "Without the aligned size": {"alignment.scale_gain": 0, "alignment.aspect_gain": 0},
    "Without colour in the response": {"filter.colour_mix": 0},
    "Without the search of the whole frame": {"search.windows": 0},
    "Without the camera's motion": {"camera.trusted": 1, "camera.cut": 0},
    "Without bystanders": {"decision.bystander": 0.4},
    "Without probation": {"decision.probation_seconds": 0, "decision.audition_seconds": 0},
}


def of_preset(name: str) -> Parameters:
    return Parameters().changed(_PRESET_VALUES.get(name, _AS_PUBLISHED))


def tunables(preset: str) -> dict[str, Tunable]:
    return of_preset(preset).tunables()
