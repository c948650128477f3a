import itertools

import cv2
import numpy as np
import pytest

from edge_tld import Box, Tracker, TrackerConfig
from tests.scenes.stage import SIZE, Stage, assert_finds, overlaps, sprite, wander

pytestmark = pytest.mark.slow


def test_a_vanished_target_coasts_and_then_is_lost(stage, tracker):
    results = [tracker.update(stage.shot()) for _ in range(40)]
    runs = [(state, len(list(run))) for state, run in itertools.groupby(result.state for result in results)]
    assert [state for state, _ in runs] == ["coasting", "lost"]
    assert runs[0][1] == pytest.approx(30 * tracker.config.coast_seconds, abs=1)
    assert all((result.predicted is not None) == (result.state == "coasting") for result in results)
    assert max(result.confidence for result in results) < 0.5


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_finds_a_target_that_returns_elsewhere_at_another_size(stage, target, tracker, scale):
    for _ in range(40):
        assert tracker.update(stage.shot()).box is None
    assert_finds(tracker, stage, target, [wander(step, 40 * scale, around=(350, 260)) for step in range(30)])


def test_lean_finds_a_target_again(stage, target):
    tracker = Tracker(TrackerConfig.preset("lean"))
    tracker.init(stage.shot((target, wander(0))), wander(0))
    for step in range(1, 80):
        result = tracker.update(stage.shot((target, wander(step))) if step < 50 else stage.shot())
    assert result.state == "lost"
    assert_finds(tracker, stage, target, [wander(step, around=(350, 260)) for step in range(30)])


def test_cover_that_the_target_drives_under_is_not_learnt(stage, target, seed):
    cover = Stage(seed + 50).shot()[:96, :96], Box(200, 110, 130, 130)
    truths = [Box(40 + 3 * step, 160, 44, 32) for step in range(125)]
    tracker = Tracker()
    tracker.init(stage.shot((target, truths[0]), cover), truths[0])
    results = [tracker.update(stage.shot((target, box), cover)) for box in truths]
    assert not any(result.box for result, box in zip(results, truths, strict=True) if 205 < box.x < 280)
    assert overlaps(results, truths)[-15:].min() > 0.6


@pytest.mark.xfail(strict=False, reason="a neighbour in the same paint can be taken for it after some seconds")
def test_a_look_alike_seen_beside_the_target_is_not_taken_for_it(stage, target, seed):
    def neighbour(step):
        return sprite(seed + 20), wander(step + 30, around=(340, 270))

    tracker = Tracker()
    tracker.init(stage.shot((target, wander(0)), neighbour(0)), wander(0))
    for step in range(1, 80):
        tracker.update(stage.shot((target, wander(step)), neighbour(step)))
    assert not any(tracker.update(stage.shot(neighbour(step))).box for step in range(80, 200))


def test_a_target_that_changes_by_degrees_is_kept_and_found_in_its_new_look(stage, target, tracker, seed):
    changed = sprite(seed + 30, paint=(190, 150, 30))
    truths = [wander(step) for step in range(60, 660)]
    looks = (cv2.addWeighted(target, 1 - share, changed, share, 0) for share in np.linspace(0, 1.25, 600).clip(0, 1))
    results = [tracker.update(stage.shot((look, box))) for look, box in zip(looks, truths, strict=True)]
    assert overlaps(results, truths).min() > 0.5
    for _ in range(40):
        tracker.update(stage.shot())
    assert_finds(tracker, stage, changed, [wander(step, around=(340, 250)) for step in range(30)])


def test_other_scenery_is_never_the_target(tracker, seed):
    for other in (Stage(seed + 10), Stage(seed + 11)):
        assert not any(tracker.update(other.shot(pan=(3 * step, step))).box for step in range(80))


def test_a_slow_exit_does_not_teach_the_frames_edge(stage, target):
    tracker, first = Tracker(), Box(380, 150, 48, 34)
    tracker.init(stage.shot((target, first)), first)
    for step in range(1, 150):
        box = first.moved(step, 0)
        result = tracker.update(stage.shot((target, box)))
        assert result.box is None or box.x < SIZE[0]
    assert_finds(tracker, stage, target, [wander(step) for step in range(30)])


def test_coasting_takes_out_the_cameras_motion(stage, target):
    """The camera pans steadily, and swings as the target vanishes. The target's own motion goes on."""

    def pan(step):
        return -1.0 * step + 5 * max(step - 39, 0), 3.0 * max(step - 39, 0)

    def truth(step):
        return Box(150 + 2 * step, 120, 48, 34).moved(*pan(step))

    tracker = Tracker()
    tracker.init(stage.shot((target, truth(0))), truth(0))
    for step in range(1, 40):
        tracker.update(stage.shot((target, truth(step)), pan=pan(step)))
    for step in range(40, 52):
        result = tracker.update(stage.shot(pan=pan(step)))
    assert result.predicted.distance(truth(51)) < 12  # the swing alone was 70 pixels


def test_coasting_goes_by_timestamps(stage, target):
    tracker, truths = Tracker(), [Box(60 + 4 * step, 150, 48, 34) for step in range(31)]
    tracker.init(stage.shot((target, truths[0])), truths[0], timestamp=0.0)
    for step in range(1, 31):
        tracker.update(stage.shot((target, truths[step])), timestamp=step / 20)
    assert tracker.update(stage.shot(), timestamp=1.8).predicted.distance(truths[30].moved(24, 0)) < 5
    assert tracker.update(stage.shot(), timestamp=2.1).state == "lost"
