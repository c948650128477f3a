"""Tables for `decide`. Odds are given against the parameters, so that tuning changes no row."""

import dataclasses
import math

import numpy as np
import pytest

from edge_tld.tracking.box import Pose
from edge_tld.tracking.decision import CONFIRMED, UNKNOWN, Evidence, Phase, State, Trial, bar_to_find, decide
from edge_tld.tracking.parameters import DecisionParameters
from edge_tld.tracking.parts import Followed, Learning, Look, Prediction

TRACKING, DOUBT, CANDIDATE = Phase.TRACKING, Phase.DOUBT, Phase.CANDIDATE
PROBATION, LOST = Phase.PROBATION, Phase.LOST
P, FRAME, HAIR = DecisionParameters(), 1 / 30, 0.01
HERE, THERE = Pose(100, 100, 40, 30), Pose(400, 300, 40, 30)
EXPECTED = Prediction(FRAME, HERE, HERE)
LONG = 10 + P.doubt_seconds
SURE, HOPELESS = 50.0, -50.0


def look(odds, pose=HERE, failed=False, crossing=False, ambiguous=False, identity=SURE, **cues):
    return Look(Followed(pose, failed, crossing=crossing, ambiguous=ambiguous), odds, identity=identity, **cues)


def bar(pose=HERE, away=LONG, prediction=EXPECTED, parameters=P):
    return bar_to_find(pose, State(LOST, away=away), prediction, parameters)


def step(phase, track, rival=None, **state):
    """From a state that has believed what it now sees for some time."""
    away = {TRACKING: 0.0, DOUBT: 0.0}.get(phase, LONG)
    before = State(phase, track.odds if track else P.abandon, **{"away": away, "trial": Trial(bar()), **state})
    return decide(before, Evidence(track, rival, EXPECTED), FRAME, P)


def run(state, looks, seconds=FRAME):
    for track in looks:
        state, verdict = decide(state, Evidence(track, None, EXPECTED._replace(seconds=seconds)), seconds, P)
        yield state, verdict


PHASES = {
    "a track holds just over its bar": (TRACKING, P.hold + HAIR, TRACKING),
    "and is doubted just under it": (TRACKING, P.hold - HAIR, DOUBT),
    "a track in doubt needs more than it took to hold": (DOUBT, P.hold + P.hysteresis - HAIR, DOUBT),
    "and with that needs no probation": (DOUBT, P.hold + P.hysteresis + HAIR, TRACKING),
    "a candidate under its bar waits": (CANDIDATE, bar() - HAIR, CANDIDATE),
    "over it, it is on probation": (CANDIDATE, bar() + HAIR, PROBATION),
    "however good it looks": (CANDIDATE, SURE, PROBATION),
    "a hopeless one is let go": (CANDIDATE, P.abandon - HAIR, LOST),
    "probation allows some slack": (PROBATION, bar() - P.probation_slack + HAIR, PROBATION),
    "and no more": (PROBATION, bar() - P.probation_slack - HAIR, CANDIDATE),
}


@pytest.mark.parametrize(("phase", "odds", "then"), PHASES.values(), ids=PHASES)
def test_phases(phase, odds, then):
    state, verdict = step(phase, look(odds))
    assert state.phase is then
    assert verdict.pose == (HERE if then in (TRACKING, PROBATION) else None)
    assert (verdict.on_probation, verdict.abandon) == (then is PROBATION, then is LOST)
    assert verdict.undo == (phase is PROBATION and then is not PROBATION)


def test_doubt_that_outlasts_the_grace_is_a_new_find():
    state, _ = step(DOUBT, look(P.hold - HAIR), away=P.grace_seconds)
    assert [then.phase for then, _ in run(state, [look(SURE)])] == [PROBATION]


def test_a_long_doubt_ends():
    assert step(DOUBT, look(P.hold - HAIR), away=P.doubt_seconds)[0].phase is CANDIDATE


def test_a_track_that_is_usually_clear_is_doubted_sooner():
    raised = P.hold + 4 * P.hold_share
    assert [step(TRACKING, look(raised + lead), usual=4)[0].phase for lead in (HAIR, -HAIR)] == [TRACKING, DOUBT]


def test_a_box_that_has_hopped_needs_more_and_is_no_longer_the_same_track():
    hopped, raised = HERE.adjusted(P.hop + P.speed * FRAME + HAIR, 0), P.after_hop
    assert [step(TRACKING, look(raised + lead, hopped))[0].phase for lead in (HAIR, -HAIR)] == [TRACKING, CANDIDATE]


def test_one_bad_look_is_not_outweighed_by_good_ones_before_it():
    (_, verdict), *_ = run(State(TRACKING, SURE), [look(P.hold - P.benefit - HAIR)])
    assert verdict.pose is None


LEARNING = {
    "a sure track": (look(SURE), Learning.EVERYTHING),
    "too doubtful for the follower": (look(P.learn - HAIR), Learning.NOTHING),
    "unlike its first view": (look(SURE, identity=P.least_identity - HAIR), Learning.SHORT_TERM),
    "covered": (look(SURE, covered=P.most_covered + HAIR), Learning.NOTHING),
    "partly outside": (look(SURE, inside=P.least_inside - HAIR), Learning.NOTHING),
    "failed by the follower": (look(SURE, failed=True), Learning.NOTHING),
    "crossing a look-alike": (look(SURE, crossing=True), Learning.NOTHING),
}


@pytest.mark.parametrize(("track", "learning"), LEARNING.values(), ids=LEARNING)
def test_learning(track, learning):
    _, verdict = step(TRACKING, track)
    assert (verdict.learning, verdict.sample) == (learning, track)


def test_the_memory_of_the_target_takes_more_trust_than_the_follower():
    assert step(TRACKING, look(P.trust - HAIR))[1].learning < Learning.EVERYTHING


REASONS = {
    "outside": look(HOPELESS, inside=0.3),
    "covered": look(HOPELESS, covered=0.9),
    "ambiguous": look(SURE, ambiguous=True),
    "mismatch": look(HOPELESS),
}


@pytest.mark.parametrize("reason", REASONS)
def test_the_first_reason_for_a_loss_stands(reason):
    verdicts = [verdict for _, verdict in run(CONFIRMED, [REASONS[reason], look(HOPELESS, inside=0), None, None])]
    assert {(verdict.pose, verdict.reason) for verdict in verdicts} == {(None, reason)}


def test_a_target_that_was_never_seen_is_searched_for():
    assert {verdict.reason for _, verdict in run(UNKNOWN, [None, look(HOPELESS)])} == {"searching"}


RIVALS = {
    "nothing else is followed": (LOST, None, bar(THERE) - P.follow_margin + HAIR, True),
    "but it is too poor": (LOST, None, bar(THERE) - P.follow_margin - HAIR, False),
    "it is no better than the track": (TRACKING, look(5), 5, False),
    "it is far better": (TRACKING, look(5), 5 + bar(THERE, 0) - P.find + P.switch + HAIR, True),
    "it is not quite that": (TRACKING, look(5), 5 + bar(THERE, 0) - P.find + P.switch - HAIR, False),
    "it beats a find on probation": (PROBATION, look(bar() + 1), bar(THERE) + P.contest + HAIR, True),
    "it does not": (PROBATION, look(bar() + 1), bar(THERE) + P.contest - HAIR, False),
}


@pytest.mark.parametrize(("phase", "track", "odds", "jumps"), RIVALS.values(), ids=RIVALS)
def test_a_detection_elsewhere(phase, track, odds, jumps):
    state, verdict = step(phase, track, look(odds, THERE))
    assert verdict.jump == (THERE if jumps else None)
    if jumps:
        assert (state.phase, verdict.pose, verdict.undo) == (CANDIDATE, None, phase is PROBATION)


@pytest.mark.parametrize(
    ("penalty", "harder"),
    [
        ("time_penalty", {"away": 60}),
        ("distance_penalty", {"pose": THERE}),
        ("reach_penalty", {"pose": THERE}),
        ("size_penalty", {"pose": HERE.scaled(2)}),
        ("heading_penalty", {"pose": HERE.turned(1)}),
        ("foreign_penalty", {"prediction": EXPECTED._replace(placed=False, familiar=0)}),
        ("unplaced_penalty", {"prediction": EXPECTED._replace(placed=False)}),
        ("framing_penalty", {"prediction": EXPECTED._replace(placed=False), "pose": THERE}),
        ("unknown_penalty", {"prediction": EXPECTED._replace(sized=False)}),
    ],
)
def test_a_longer_or_wider_search_needs_more_evidence(penalty, harder):
    penalties = {field.name: float(field.name == penalty) for field in dataclasses.fields(P) if "penalty" in field.name}
    easy = {"away": 0, "parameters": dataclasses.replace(P, **penalties)}
    assert bar(**easy | harder) > bar(**easy) + 0.5


@pytest.mark.parametrize("lead", [HAIR, P.proof_margin, SURE])
@pytest.mark.parametrize("fps", [5, 30, 120])
def test_probation_is_shorter_for_a_better_find_and_the_same_at_any_frame_rate(fps, lead):
    start = State(CANDIDATE, bar(away=math.inf) + lead, away=math.inf)
    verdicts = [verdict for _, verdict in run(start, [look(start.belief)] * 11 * fps, 1 / fps)]
    expected = max(P.probation_seconds * math.exp(-lead / P.proof_margin), P.audition_seconds)
    assert sum(verdict.on_probation for verdict in verdicts) / fps == pytest.approx(expected, abs=1.01 / fps)
    assert not any(verdict.learning for verdict in verdicts[: int(P.audition_seconds * fps)])
    assert not verdicts[-1].on_probation


def test_looks_that_come_after_the_follower_has_learnt_from_a_find_do_not_shorten_its_probation():
    start, audition = State(CANDIDATE, bar() + HAIR, away=LONG), int(P.audition_seconds / FRAME) + 2
    looks = [look(start.belief)] * audition + [look(SURE)] * (int(0.9 * P.probation_seconds / FRAME) - audition)
    assert {state.phase for state, _ in run(start, looks)} == {PROBATION}


@pytest.mark.parametrize("seed", range(5))
def test_what_holds_whatever_the_evidence(seed):
    random, state, phases = np.random.default_rng(seed), UNKNOWN, set()
    for level in random.normal(P.hold, 4, 60).repeat(15):
        track = None if state.phase is LOST else look(level + random.normal())
        rival = look(random.normal(P.hold, 4), THERE) if random.random() < 0.2 else None
        before, (state, verdict) = state, decide(state, Evidence(track, rival, EXPECTED), random.uniform(0, 0.2), P)
        phases.add(state.phase)
        assert math.isfinite(state.belief)
        assert (verdict.pose is None) == (verdict.reason is not None) == (state.phase not in (TRACKING, PROBATION))
        assert verdict.learning < Learning.EVERYTHING or state.phase is TRACKING
        assert verdict.learning is Learning.NOTHING or verdict.pose is not None
        assert state.phase is not TRACKING or before.phase in (TRACKING, DOUBT, PROBATION)
        assert verdict.undo == (before.phase is PROBATION and verdict.pose is None)
    assert phases == set(Phase)
