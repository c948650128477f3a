"""The default tracker's one decision: what to follow, what to report and what to learn. It is a pure function."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple

from edge_tld.tracking.box import Pose
from edge_tld.tracking.parameters import DecisionParameters
from edge_tld.tracking.parts import Learning, Look, Prediction, Verdict
from edge_tld.tracking.result import Reason

SAME_HEADING = 0.35  # radians
FARTHEST = 12.0  # box sides; beyond this, one place is as unlikely as another


class Phase(enum.Enum):
    TRACKING = enum.auto()  # reported, and trusted
    DOUBT = enum.auto()  # that same track, unbroken but not reported
    CANDIDATE = enum.auto()  # something else is followed, and not reported
    PROBATION = enum.auto()  # it is reported, but may not yet write to the memory of the target
    LOST = enum.auto()  # nothing is followed


class Trial(NamedTuple):
    """How a box on probation has done."""

    bar: float = 0.0  # that it had to pass
    credit: float = 0.0  # its mean lead over that bar, before anything was learnt from it
    seconds: float = 0.0


class State(NamedTuple):
    phase: Phase
    belief: float = 0.0  # log-odds of the followed box, averaged over the last moment
    usual: float = 0.0  # the same over the last seconds in which it was trusted
    away: float = 0.0  # seconds since then
    reason: Reason = "searching"
    trial: Trial = Trial()


CONFIRMED, UNKNOWN = State(Phase.TRACKING, belief=3.0), State(Phase.LOST, away=math.inf)


class Evidence(NamedTuple):
    track: Look | None  # at the followed box
    rival: Look | None  # at the best detection elsewhere
    prediction: Prediction


def decide(state: State, evidence: Evidence, seconds: float, parameters: DecisionParameters) -> tuple[State, Verdict]:
    track, rival, prediction = evidence
    belief, bar = believe(state, track, seconds, parameters), bar_for(state, track, prediction, parameters)
    away, undo = state.away + seconds, state.phase is Phase.PROBATION

    if rival is not None:
        rival_bar = bar_to_find(rival.followed.pose, state, prediction, parameters)
        if rival.odds - rival_bar > _lead_to_beat(state, track, belief, bar, parameters):
            # It starts under its bar, so that it is reported only if the next frame agrees.
            reason = _reason(state, track, rivalled=True)
            found = State(Phase.CANDIDATE, min(rival.odds, rival_bar) - 0.5, state.usual, away, reason)
            return found, Verdict(None, 0.0, reason, jump=_refined(rival), undo=undo)

    if track is None or belief <= bar or track.followed.ambiguous:
        phase, reason = _unseen_phase(state, track, belief, prediction, parameters), _reason(state, track)
        verdict = Verdict(None, 0.0, reason, abandon=phase is Phase.LOST, sample=track, undo=undo)
        return State(phase, belief, state.usual, away, reason), verdict

    learning, pose = _learning(state, track, belief, parameters), track.followed.pose
    if state.phase is not Phase.TRACKING and not (state.phase is Phase.DOUBT and away <= parameters.grace_seconds):
        trial = _tried(state.trial if undo else Trial(bar), belief, seconds, parameters)
        length = parameters.probation_seconds * math.exp(min(-trial.credit / parameters.proof_margin, 0))
        if trial.seconds - seconds < max(length, parameters.audition_seconds):
            # A filter that had learnt from it would vouch for anything.
            learning = min(learning, Learning(trial.seconds > parameters.audition_seconds))
            verdict = Verdict(pose, 1.0, sample=track, learning=learning, on_probation=True)
            return State(Phase.PROBATION, belief, state.usual, away, state.reason, trial), verdict
    usual = belief + (state.usual - belief) * math.exp(-seconds / parameters.usual_seconds)
    return State(Phase.TRACKING, belief, usual), Verdict(pose, 1.0, sample=track, learning=learning)


def believe(state: State, track: Look | None, seconds: float, parameters: DecisionParameters) -> float:
    if track is None:
        return parameters.abandon
    carried = (state.belief - track.odds) * math.exp(-seconds / parameters.belief_seconds)
    return track.odds + min(carried, parameters.benefit)


def bar_for(state: State, track: Look | None, prediction: Prediction, parameters: DecisionParameters) -> float:
    """The belief that the followed box needs to be reported."""
    hold = parameters.hold + parameters.hold_share * max(state.usual, 0)
    if track is None:
        return hold
    if state.phase is Phase.TRACKING:
        return max(hold, parameters.after_hop) if _hopped(track, prediction, parameters) else hold
    if state.phase is Phase.DOUBT:
        return hold + parameters.hysteresis
    if state.phase is Phase.PROBATION:
        return state.trial.bar - parameters.probation_slack
    return bar_to_find(track.followed.pose, state, prediction, parameters)


def bar_to_find(pose: Pose, state: State, prediction: Prediction, parameters: DecisionParameters) -> float:
    """The more times and places that have been tried, the likelier it is that one looks right by chance."""
    lately = math.exp(-state.away / parameters.time_seconds)
    bar = parameters.find + parameters.time_penalty * (1 - lately)
    bar += parameters.find_share * max(state.usual, 0) * lately  # it cannot have changed much yet
    distance = math.log1p(min(sides_off(pose, prediction), FARTHEST))
    if prediction.placed:
        bar += parameters.distance_penalty * distance
    else:  # a camera that comes back may frame the target as it did before, or not
        bar += parameters.unplaced_penalty + parameters.framing_penalty * distance
    if out_of_reach(pose, state, prediction, parameters):
        bar += parameters.reach_penalty
    if prediction.sized:
        bar += parameters.size_penalty * abs(math.log(pose.side / prediction.held.side))
        if abs(math.remainder(pose.angle - prediction.held.angle, math.tau)) > SAME_HEADING:
            bar += parameters.heading_penalty
    else:
        bar += parameters.unknown_penalty
    return bar + parameters.foreign_penalty * (1 - prediction.familiar)


def sides_off(pose: Pose, prediction: Prediction) -> float:
    if not prediction.sized:
        return FARTHEST
    return min(pose.distance(prediction.pose), pose.distance(prediction.held)) / prediction.held.side


def out_of_reach(pose: Pose, state: State, prediction: Prediction, parameters: DecisionParameters) -> bool:
    """Whether the target cannot have got there yet."""
    return prediction.placed and sides_off(pose, prediction) > parameters.reach + parameters.speed * state.away


def _hopped(track: Look, prediction: Prediction, parameters: DecisionParameters) -> bool:
    """When its target goes, a filter takes the next best thing in its window."""
    expected, found = prediction.pose, track.followed.pose
    if expected.distance(found) < parameters.hop * min(expected.w, expected.h):
        return False
    across, down = expected.offset_to(found.x, found.y)
    allowance = parameters.speed * prediction.seconds + parameters.hop_speed * abs(prediction.drift) / expected.side
    return math.hypot(across, down) > parameters.hop + allowance and not track.followed.crossing


def _unseen_phase(
    state: State, track: Look | None, belief: float, prediction: Prediction, parameters: DecisionParameters
) -> Phase:
    if track is None or (belief < parameters.abandon and state.phase is not Phase.TRACKING):
        return Phase.LOST
    if state.phase in (Phase.TRACKING, Phase.DOUBT) and state.away < parameters.doubt_seconds:
        return Phase.CANDIDATE if _hopped(track, prediction, parameters) and state.away < 0.2 else Phase.DOUBT
    return Phase.CANDIDATE


def _tried(trial: Trial, belief: float, seconds: float, parameters: DecisionParameters) -> Trial:
    bar, credit, total = trial.bar, trial.credit, trial.seconds + seconds
    if trial.seconds <= parameters.audition_seconds:
        credit += (belief - bar - credit) * seconds / total
    return Trial(bar, credit, total)


def _lead_to_beat(state: State, track: Look | None, belief: float, bar: float, parameters: DecisionParameters) -> float:
    """How far over its own bar a rival must be to be followed instead."""
    if track is None:
        return -parameters.follow_margin
    if belief <= bar:
        lead = track.odds - (parameters.find if state.phase is Phase.DOUBT else bar)
        return max(lead, -parameters.follow_margin)
    if state.phase is Phase.PROBATION:
        return max(state.trial.credit, 0) + parameters.contest
    return max(belief, track.odds) - parameters.find + parameters.switch


def _learning(state: State, track: Look, belief: float, parameters: DecisionParameters) -> Learning:
    followed, odds = track.followed, min(belief, track.odds)
    hidden = track.inside < parameters.least_inside or track.covered > parameters.most_covered
    set_back = state.phase is Phase.TRACKING and odds < state.usual - parameters.setback
    if hidden or set_back or followed.failed or followed.crossing or odds < parameters.learn:
        return Learning.NOTHING
    return (
        Learning.SHORT_TERM
        if odds < parameters.trust or track.identity < parameters.least_identity
        else Learning.EVERYTHING
    )


def _reason(state: State, track: Look | None, rivalled: bool = False) -> Reason:
    """The cause of a loss stands until the target is trusted again."""
    if state.phase is not Phase.TRACKING or track is None:
        return state.reason
    if track.inside < 0.75:
        return "outside"
    if rivalled or track.followed.ambiguous:
        return "ambiguous"
    return "covered" if track.covered > 0.1 else "mismatch"  # the box shrinks onto what still shows


def _refined(look: Look) -> Pose:
    """The detector's sizes are a third apart, which the refiner can put right."""
    if look.refinement is None or look.refinement.same < 0:
        return look.followed.pose
    _, _, wider, taller = look.refinement.offsets
    return look.followed.pose.adjusted(0, 0, 0.7 * wider, 0.7 * taller)
