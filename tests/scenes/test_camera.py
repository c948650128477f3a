"""The camera turns and zooms, and a caller may say how."""

import math

import numpy as np
import pytest

from edge_tld import Box, Tracker, TrackerConfig
from tests.scenes.stage import STILL, Stage, assert_finds, assert_found, moving, overlaps, play, seen, wander

pytestmark = pytest.mark.slow

PARKED = wander(59)


def test_a_turn_in_view_is_followed_with_an_upright_box(stage, target, tracker):
    cameras = [moving(2 * step) for step in range(90)]
    results = [tracker.update(stage.shot((target, PARKED), camera=camera)) for camera in cameras]
    assert overlaps(results, [seen(PARKED, camera) for camera in cameras]).min() > 0.6


def test_a_target_that_turns_on_still_ground_is_followed(stage, target, tracker):
    results = [tracker.update(stage.shot((target, PARKED, 2 * step))) for step in range(90)]
    truths = [seen(PARKED, moving(2 * step, about=PARKED.centre)) for step in range(90)]
    assert overlaps(results, truths).min() > 0.55


@pytest.mark.parametrize("degrees", [45, -90, 170])
def test_a_turn_while_it_is_hidden(stage, target, tracker, degrees):
    for step in range(45):
        assert tracker.update(stage.shot(camera=moving(degrees * step / 44))).box is None
    assert_finds(tracker, stage, target, [PARKED] * 30, camera=moving(degrees))


@pytest.mark.parametrize("degrees", [60, 180])
def test_a_target_that_turned_while_it_was_hidden(stage, target, tracker, degrees):
    for _ in range(30):
        tracker.update(stage.shot())
    results = [tracker.update(stage.shot((target, PARKED, degrees))) for _ in range(75)]
    assert_found(results, [seen(PARKED, moving(degrees, about=PARKED.centre))] * 75, within=60)


LATE = pytest.mark.xfail(strict=False, reason="for one frame the box may keep its old size, inside the target")


@pytest.mark.parametrize(("before", "after"), [(1, 1.5), pytest.param(1, 2.5, marks=LATE), (1.5, 1), (2.5, 1)])
def test_a_step_of_zoom(stage, target, before, after):
    cameras = [moving(zoom=before if step < 30 else after) for step in range(70)]
    boxes = [wander(step / 2, 30, around=(215, 165)) for step in range(70)]
    frames = (stage.shot((target, box), camera=camera) for box, camera in zip(boxes, cameras, strict=True))
    truths = list(map(seen, boxes, cameras))
    assert_found(play(frames, truths[0]), truths, within=40)


@pytest.mark.parametrize("rows", [2, 3])
@pytest.mark.parametrize(
    "camera", [moving(shift=(170, -40)), moving(70), moving(-30, 1.5)], ids=["yaw", "roll", "both"]
)
def test_a_sudden_motion_that_is_handed_in_costs_no_frame(stage, target, tracker, camera, rows):
    boxes, told = [wander(step) for step in range(60, 80)], [camera] + [STILL] * 19
    results = [
        tracker.update(stage.shot((target, box), camera=camera), camera_motion=motion[:rows])
        for box, motion in zip(boxes, told, strict=True)
    ]
    assert_found(results, [seen(box, camera) for box in boxes], within=0)


def test_motion_that_is_handed_in_carries_the_prediction_through_darkness(stage, target):
    tracker, box = Tracker(), Box(100, 150, 48, 34)
    tracker.init(stage.shot((target, box)), box)
    for _ in range(20):
        tracker.update(stage.shot((target, box)), camera_motion=STILL)
    step = moving(3, 1.01, (8, 0))
    results = [tracker.update(0 * stage.shot(), camera_motion=2 * step) for _ in range(10)]  # any scale will do
    assert results[-1].predicted == pytest.approx(seen(box, np.linalg.matrix_power(step, 10)), abs=2)


BAD_MOTIONS = {
    "a shift alone": ((3, 4), "2 by 3 or 3 by 3"),
    "4 by 4": (np.eye(4), "2 by 3 or 3 by 3"),
    "ragged": ([[1, 0, 0], [0, 1]], "2 by 3 or 3 by 3"),
    "text": ("left", "2 by 3 or 3 by 3"),
    "nan": ([[1, 0, math.nan], [0, 1, 0]], "finite"),
    "beyond floats": ([[1, 0, 10**400], [0, 1, 0]], "finite"),
    "zeros": (np.zeros((2, 3)), "camera_motion"),
    "nine zeros": (np.zeros((3, 3)), "camera_motion"),
    "a mirror": (np.diag([-1, 1, 1]), "mirrors"),
    "an uneven mirror": (np.diag([-0.8, 1.2, 1]), "mirrors"),
    "a huge zoom": (moving(zoom=100), "zooms"),
    "a huge shift": (moving(shift=(1e30, 0)), "far away"),
}


@pytest.mark.parametrize(("matrix", "cause"), BAD_MOTIONS.values(), ids=BAD_MOTIONS)
@pytest.mark.parametrize("seed", [1])
def test_a_bad_matrix_is_refused_and_changes_nothing(stage, target, matrix, cause):
    frames, tracker = [stage.shot((target, wander(step))) for step in range(4)], Tracker()
    first = tracker.init(frames[0], wander(0))
    with pytest.raises(ValueError, match=cause):
        tracker.update(frames[1], 99, matrix)
    assert [first, *map(tracker.update, frames[1:])] == play(frames, wander(0))


def test_the_turning_of_another_scene_is_not_taken_for_that_of_ours(stage, target, seed):
    """With no score so low that it alone shows a cut, as when one of the many shifts that are tried fits by chance."""
    tracker, other = Tracker(TrackerConfig(tuning={"camera.cut": 0})), Stage(seed + 10)
    tracker.init(stage.shot((target, PARKED)), PARKED)
    for step in range(50):
        tracker.update(other.shot(camera=moving(1.5 * step)) if step > 5 else stage.shot((target, PARKED)))
    assert_finds(tracker, stage, target, [PARKED] * 10, within=4)
