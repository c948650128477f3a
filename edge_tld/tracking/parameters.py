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
    mask: float = _tunable(0.909, 0.8, 1.4, "boxes", "over one takes in the outline, and also some ground")
    label_width: float = _tunable(0.116, 0.05, 0.2, "box sides", "narrow is exact, and wide forgives deformation")
    inertia: float = _tunable(39.9, 30, 500, "power", "the pull toward the present filter")
    step: float = _tunable(2.57, 0.5, 3.5, "steps", "over-relaxed, because the mask takes most of a step away")
    colour_mix: float = _tunable(0.462, 0, 0.6, "share", "of colour in the response; colour survives deformation")
    colour_seconds: float = _tunable(1.18, 0.2, 5, "s", "how long the colour histograms remember")


@dataclass(frozen=True)
class AlignmentParameters:
    cells: int = _tunable(20, 10, 24, "cells", "across a template two boxes wide")
    shift_gain: float = _tunable(0.565, 0, 1, "share of a step", "the filter has the larger say in position")
    scale_gain: float = _tunable(0.411, 0, 1, "share of a step", "damps noise in the size")
    aspect_gain: float = _tunable(0.108, 0, 0.5, "share of a step", "limbs and turning look like a change of shape")
    memory_seconds: float = _tunable(1.62, 0.3, 5, "s", "how long the template remembers")
    least_turn: float = _tunable(0.08, 0.02, 1, "radians", "a lasting turn under this is left to the filter to learn")
    most_mismatch: float = _tunable(0.636, 0, 1, "share of cells", "only a rigid target shows how it has turned")
    turn_seconds: float = _tunable(0.15, 0.03, 1, "s", "how long a turn must last, since a stride is not one")
    upright_seconds: float = _tunable(1.5, 0.3, 10, "s", "in which a slight lean is let go")


@dataclass(frozen=True)
class FollowerParameters:
    lead: float = _tunable(0.669, 0, 1, "share", "of the expected motion; a shaken camera's velocity overshoots")
    young_seconds: float = _tunable(0.57, 0, 1, "s", "at the start, in which every frame is checked and learnt")
    learn_seconds: float = _tunable(0.126, 0.02, 0.5, "s", "between the filter's updates; half that in a change")
    skip_seconds: float = _tunable(0.0701, 0, 0.5, "s", "between alignments while nothing changes")
    check_seconds: float = _tunable(0.0796, 0, 0.5, "s", "between checks of likeness while the peak is steady")
    calm: float = _tunable(0.0154, 0, 0.1, "share", "a change of size under which checks may be skipped")
    steady: float = _tunable(0.859, 0.5, 1.2, "usual peaks", "a weaker peak means that the target is changing")
    history_seconds: float = _tunable(1.7, 0.3, 5, "s", "of peaks in the failure test")
    least_spread: float = _tunable(0.12, 0.02, 0.3, "mean peaks", "the failure test's floor on sigma")
    reshape: float = _tunable(
        0.377, 0, 1, "share", "of the refiner's answer that is taken while the target is not seen"
    )
    leash: float = _tunable(1.2, 1, 2, "factor", "how far the size may stray while the target is not seen")


@dataclass(frozen=True)
class LookAlikeParameters:
    peak_ratio: float = _tunable(0.35, 0.2, 1, "share", "of the best peak, over which the second is another object")
    course: float = _tunable(0.318, 0, 2, "e-folds", "that a peak loses against the other for being a box off course")
    known_seconds: float = _tunable(0.03, 0, 1, "s", "for which it must be seen before its course is believed")
    crossing_seconds: float = _tunable(1.5, 0, 4, "s", "for which that course holds while the two overlap")


@dataclass(frozen=True)
class RefinerParameters:
    seconds: float = _tunable(0.274, 0, 1, "s", "between calls while the track is sure")
    unsure_seconds: float = _tunable(0.139, 0, 0.3, "s", "between calls while it is not")
    fall: float = _tunable(
        3.2, 0.3, 6, "log-odds", "of the quick cues since the last call, at which it is called at once"
    )
    unsure_odds: float = _tunable(-0.222, -8, 8, "log-odds", "of the quick cues, under which the track is not sure")
    hopeless_odds: float = _tunable(
        -1.58, -10, 0, "log-odds", "of the quick cues, under which a candidate is spared it"
    )
    first_is_enough: float = _tunable(2.14, -8, 8, "log-odds", "over which the fitter is not asked")
    unlike_first: float = _tunable(0.931, -8, 8, "log-odds", "under which a later view is tried as well")
    proven_seconds: float = _tunable(3.0, 1, 20, "s", "that a view must survive for the refiner to compare with it")
    wander: float = _tunable(0.456, 0, 1.5, "boxes in a root second", "how fast the aligned size goes wrong")
    rigid: float = _tunable(0.44, 0.1, 1, "share of cells", "the mismatch at which it does; less, and it wanders less")
    centre_wander: float = _tunable(1.06, 0, 2, "share", "how fast the centre does, against the size")
    tolerance: float = _tunable(1.0, 0, 2, "spreads", "of its answer are ignored: they may be its own bias")
    ignored: float = _tunable(0.701, 0, 1, "share", "of that; the rest draws back a size that went wrong")
    centre_seconds: float = _tunable(3.03, 0.05, 100, "s", "in which the box returns to the filter's centre")
    half_trusted: float = _tunable(1.67, -4, 4, "log-odds", "that it is the same object, at which its box counts half")
    cover_power: float = _tunable(0.329, 0, 12, "power", "of the share in view; it would box only what it can see")
    shrink_share: float = _tunable(
        0.249, 0.1, 1.5, "share", "of its gain for shrinking, since a part may be out of sight"
    )
    centre_ignored: float = _tunable(0.805, 0, 1, "share", "the same for the centre")
    merge_seconds: float = _tunable(1.2, 0.01, 20, "s", "in which the filter and the template take up a correction")


@dataclass(frozen=True)
class DecisionParameters:
    belief_seconds: float = _tunable(0.0152, 0.01, 0.3, "s", "over which looks are averaged")
    benefit: float = _tunable(0.464, 0, 5, "log-odds", "of the doubt: the most that good looks add to a bad one")
    usual_seconds: float = _tunable(0.295, 0.2, 5, "s", "over which a track's usual belief is taken")
    hold: float = _tunable(-0.975, -4, 1, "log-odds", "a trusted track is reported down to this")
    hold_share: float = _tunable(0.275, 0, 1, "share", "of its usual belief is added: a clear target is missed sooner")
    hysteresis: float = _tunable(0.7, 0, 3, "log-odds", "more that it needs to be reported again")
    hop: float = _tunable(0.325, 0.1, 3, "boxes", "from the prediction, beyond which the filter may be on a neighbour")
    hop_speed: float = _tunable(
        0.681, 0, 4, "share", "of its expected motion is added to that: a quick target is erratic"
    )
    after_hop: float = _tunable(-0.119, -2, 3, "log-odds", "that it needs after such a hop")
    find: float = _tunable(-0.27, -3, 2, "log-odds", "that anything else needs to be reported")
    find_share: float = _tunable(0.176, 0, 1, "share", "of the usual belief is added, just after a loss")
    time_penalty: float = _tunable(0.454, 0, 2, "log-odds", "more after a long search")
    time_seconds: float = _tunable(1.03, 0.2, 10, "s", "in which the one gives way to the other")
    distance_penalty: float = _tunable(0.334, 0, 1, "log-odds", "for each e-fold of the distance from the prediction")
    unplaced_penalty: float = _tunable(0.0386, -1.5, 1.5, "log-odds", "in place of that, once the prediction is lost")
    framing_penalty: float = _tunable(0.151, 0, 1, "log-odds", "then, for each e-fold from its last place in the frame")
    size_penalty: float = _tunable(0.31, 0, 3, "log-odds", "for each e-fold of the size")
    heading_penalty: float = _tunable(1.22, 0, 3, "log-odds", "at another heading, since there are eleven of them")
    unknown_penalty: float = _tunable(0.6, 0, 3, "log-odds", "for a loaded target, sought at every size and heading")
    foreign_penalty: float = _tunable(0.578, 0, 3, "log-odds", "in a scene quite unlike the one where it was lost")
    reach: float = _tunable(0.321, 0.3, 4, "box sides", "from the prediction, within which the target may be at once")
    speed: float = _tunable(1.96, 0, 10, "box sides a second", "at which that grows")
    reach_penalty: float = _tunable(0.636, 0, 4, "log-odds", "beyond it")
    bystander: float = _tunable(0.755, 0.4, 0.8, "relative similarity", "under which what is beyond it is someone else")
    bystander_odds: float = _tunable(
        0.127, -2, 4, "log-odds", "over which a candidate there may be the target, in a leap"
    )
    switch: float = _tunable(0.344, 0.3, 5, "log-odds", "by which a rival must beat a trusted box")
    contest: float = _tunable(0.279, 0, 3, "log-odds", "by which it must beat one on probation")
    follow_margin: float = _tunable(1.0, 0, 3, "log-odds", "a candidate this far under its bar is worth following")
    abandon: float = _tunable(-2.77, -6, -1, "log-odds", "under which a box is no longer followed")
    grace_seconds: float = _tunable(0.411, 0, 2, "s", "a track that is back within this needs no probation")
    doubt_seconds: float = _tunable(0.835, 0, 4, "s", "after which an unreported track is one candidate like any other")
    probation_seconds: float = _tunable(4.62, 0, 10, "s", "before a find that barely passed may write to the memory")
    proof_margin: float = _tunable(1.26, 0.1, 3, "log-odds", "of lead over its bar shorten that by an e-fold")
    audition_seconds: float = _tunable(0.2, 0, 2, "s", "at its start, in which not even the follower learns from it")
    probation_slack: float = _tunable(1.17, 0, 3, "log-odds", "that it may fall under its bar meanwhile")
    learn: float = _tunable(-0.27, -6, 4, "log-odds", "over which the follower learns")
    setback: float = _tunable(2.0, 0.5, 12, "log-odds", "under its usual belief, at which something may be passing it")
    trust: float = _tunable(-1.72, -6, 5, "log-odds", "over which the detector and the object model learn")
    least_identity: float = _tunable(-1.11, -5, 3, "log-odds", "under which it is not one of the target's views")
    most_covered: float = _tunable(0.679, 0.1, 1, "share", "of the target, over which nothing is learnt")
    least_inside: float = _tunable(
        0.886, 0.3, 1, "share", "beyond the frame there is only its repeated border to learn"
    )
    sure: float = _tunable(1.79, -4, 4, "log-odds", "over which checks may be skipped, and no search is needed")


@dataclass(frozen=True)
class EmphasisParameters:
    """Factors on the verifier's fitted weights. A fit sees one box at a time; tuning sees what a mistake costs."""

    bias: float = _tunable(1.5, 0, 3, "factor", "on the odds of a box that is middling in every cue")
    strength: float = _tunable(1.04, 0, 4, "factor", "on the filter's peak against its recent ones")
    peak: float = _tunable(0.984, 0, 4, "factor", "on its height")
    second_peak: float = _tunable(1.27, 0, 4, "factor", "on the second-peak ratio")
    relative: float = _tunable(2.38, 0, 4, "factor", "on the relative similarity")
    conservative: float = _tunable(0.568, 0, 4, "factor", "on the conservative similarity")
    palette: float = _tunable(2.31, 0, 4, "factor", "on the colours that it has lost")
    same: float = _tunable(1.28, 0, 4, "factor", "on the refiner's odds that it is the same object")
    spread: float = _tunable(1.03, 0, 4, "factor", "on the refiner's doubt of its own box")
    faded: float = _tunable(0.571, 0, 4, "factor", "on the contrast that it has lost")
    objectness: float = _tunable(0.717, 0, 4, "factor", "on the fitter's odds that it holds an object")
    discriminant: float = _tunable(0.992, 0, 4, "factor", "on the linear discriminant of the object model")


@dataclass(frozen=True)
class LearningParameters:
    settle_seconds: float = _tunable(0.862, 0, 3, "s", "that a view must survive to count as conservative")
    usual_seconds: float = _tunable(0.631, 0.1, 5, "s", "over which the target's usual distance and colour are taken")
    lasting_seconds: float = _tunable(4.0, 1, 20, "s", "the same for what a slow fade must not drag along")
    known_other: float = _tunable(12.8, 0, 40, "log-odds", "for each unit of similarity that is a look-alike's")
    identity_seconds: float = _tunable(0.194, 0.02, 1.5, "s", "over which the networks' answers are averaged")
    denied: float = _tunable(-0.719, -3, 2, "log-odds", "of that average, under which they deny that it is the target")
    denial: float = _tunable(0.86, 0, 6, "factor", "by which a denial lowers the odds")
    unvouched: float = _tunable(
        0.0481, 0, 0.3, "relative similarity", "less, to store a view that the networks have not seen"
    )
    fern_positive: float = _tunable(0.546, 0.3, 1, "score", "under which the ferns learn the target")
    fern_negative: float = _tunable(0.123, 0, 0.6, "score", "over which they learn anything else")
    positive: float = _tunable(0.639, 0.5, 0.9, "relative similarity", "under which a view of the target is stored")
    negative: float = _tunable(0.475, 0.2, 0.6, "relative similarity", "over which a look-alike is stored")


@dataclass(frozen=True)
class SearchParameters:
    survey_seconds: float = _tunable(0.371, 0.03, 2, "s", "between looks for look-alikes while tracking")
    doubt_seconds: float = _tunable(0.0695, 0, 0.5, "s", "between looks nearby while the track is not sure")
    local_area: float = _tunable(4.49, 2, 7, "box sides", "around the prediction, searched first in doubt")
    windows: int = _tunable(41500, 0, 60_000, "a frame", "bounds the time of a frame while the target is lost")
    fade_seconds: float = _tunable(2.21, 0.2, 30, "s", "in which the effort falls, unless new ground comes into view")
    least_effort: float = _tunable(0.105, 0.05, 1, "share", "to which it falls")
    foreign_effort: float = _tunable(0.695, 0.05, 1, "share", "of it, in a scene quite unlike the target's")
    probation_effort: float = _tunable(0.0434, 0, 1, "share", "that goes on while a find is on probation")
    first_shape: float = _tunable(
        0.316, 0.05, 5, "logarithm", "of the aspect, beyond which the first shape is sought too"
    )
    other_headings: float = _tunable(0.0736, 0, 0.8, "share", "of the effort, for headings that were not predicted")
    unknown_effort: float = _tunable(3.0, 1, 8, "factor", "for a loaded target, whose size and heading are unknown")
    candidates: int = _tunable(7, 1, 16, "a frame", "windows that reach the nearest neighbour")
    variance: float = _tunable(0.326, 0, 0.6, "share", "of the target's, under which a window is flat")


@dataclass(frozen=True)
class CameraParameters:
    glance_seconds: float = _tunable(0.157, 0.05, 1, "s", "between thumbnails while tracking")
    idle_seconds: float = _tunable(0.195, 0, 1, "s", "between registrations while lost, if the camera is slow")
    trusted: float = _tunable(0.514, 0.2, 1, "correlation", "over which two thumbnails give the camera's motion")
    cut: float = _tunable(0.393, 0, 0.8, "correlation", "under which they show different scenes")
    unmatched_seconds: float = _tunable(0.267, 0.05, 1, "s", "with no such match, after which the scene is another")
    drift_seconds: float = _tunable(3.46, 0.1, 10, "s", "for which a hidden target keeps most of its velocity")
    jolt: float = _tunable(1.2, 0.1, 5, "log-odds", "a fall in one frame that prompts a check of the exposure")
    graphics_seconds: float = _tunable(0.09, 0, 1, "s", "between looks for graphics fixed to the frame; zero for none")
    exposure_seconds: float = _tunable(0.03, 0, 0.3, "s", "between looks for a change of exposure or colour")
    same_picture: float = _tunable(0.65, 0.1, 0.9, "correlation", "of two coarse frames, under which there was a cut")
    relight_seconds: float = _tunable(2.5, 0, 30, "s", "for which a sudden change of exposure or colour is undone")


@dataclass(frozen=True)
class Parameters:
    filter: FilterParameters = FilterParameters()
    alignment: AlignmentParameters = AlignmentParameters()
    follower: FollowerParameters = FollowerParameters()
    look_alike: LookAlikeParameters = LookAlikeParameters()
    refiner: RefinerParameters = RefinerParameters()
    decision: DecisionParameters = DecisionParameters()
    emphasis: EmphasisParameters = EmphasisParameters()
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
    "filter.colour_mix": 0.53,
    "filter.cells": 16,
    "filter.padding": 3.0,
    "alignment.shift_gain": 0.47,
    "alignment.scale_gain": 0.48,
    "alignment.memory_seconds": 2.1,
    "alignment.most_mismatch": 0.55,
    "alignment.cells": 12,
    "follower.check_seconds": 0.16,
    "follower.young_seconds": 0.2,
    "follower.steady": 0.71,
    "follower.learn_seconds": 0.29,
    "follower.skip_seconds": 0.23,
    "follower.calm": 0.03,
    "refiner.seconds": 0.79,
    "refiner.unsure_seconds": 0.25,
    "refiner.hopeless_odds": -0.22,
    "refiner.fall": 4.7,
    "refiner.first_is_enough": -3.5,
    "refiner.unsure_odds": -0.46,
    "refiner.ignored": 0.79,
    "decision.sure": 0.89,
    "decision.hold_share": 0.2,
    "decision.follow_margin": 0.76,
    "learning.settle_seconds": 0.64,
    "learning.fern_negative": 0.085,
    "learning.positive": 0.66,
    "search.doubt_seconds": 0.23,
    "search.survey_seconds": 1.4,
    "search.local_area": 3.8,
    "search.windows": 7500,
    "search.candidates": 1,
    "camera.graphics_seconds": 0.35,
    "camera.glance_seconds": 0.65,
    "camera.idle_seconds": 0.28,
    "camera.exposure_seconds": 0.1,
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
