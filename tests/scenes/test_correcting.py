import pytest

from edge_tld import Result, Tracker, TrackerConfig
from edge_tld.tracking.config import PRESETS
from tests.scenes.stage import assert_finds, overlaps, play, sprite, views, wander


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", [1])
def test_a_track_that_is_off_is_moved_and_keeps_its_views(stage, target, preset):
    tracker = Tracker(TrackerConfig.preset(preset))
    tracker.init(stage.shot((target, wander(0))), wander(0).moved(12, 8).scaled(1.3))
    for step in range(1, 10):
        tracker.update(stage.shot((target, wander(step))))
    positives, _ = views(tracker)
    assert tracker.correct(stage.shot((target, wander(10))), wander(10)) == Result("tracking", wander(10), None, 1.0)
    assert set(views(tracker)[0]) > set(positives)
    if preset in ("edge", "lean"):  # the papers' detectors still prefer the first box, and go back to it
        truths = [wander(step) for step in range(11, 50)]
        assert overlaps([tracker.update(stage.shot((target, box))) for box in truths], truths).min() > 0.75


def test_a_lost_target_with_a_new_look_is_tracked_at_once_and_its_old_look_is_still_known(stage, target, tracker, seed):
    repainted, truths = sprite(seed + 30, paint=(190, 150, 30)), [wander(step, around=(340, 250)) for step in range(40)]
    for _ in range(30):
        tracker.update(stage.shot())
    tracker.correct(stage.shot((repainted, truths[0])), truths[0])
    assert_finds(tracker, stage, repainted, truths, within=0)
    for _ in range(30):  # whatever is elsewhere at once is a bystander
        tracker.update(stage.shot())
    assert_finds(tracker, stage, target, [wander(step) for step in range(45)], within=30)


def test_a_detector_may_correct_every_few_frames(stage, target, tracker):
    truths, results = [wander(step) for step in range(60, 180)], []
    for step, box in enumerate(truths):
        frame = stage.shot((target, box))
        results.append(tracker.update(frame) if step % 3 else tracker.correct(frame, box))
    assert overlaps(results, truths).min() > 0.8


def test_a_late_box_is_given_with_its_own_frame_and_caught_up_from(stage, target):
    tracker, truths = Tracker(), [wander(step) for step in range(40)]
    frames = [stage.shot((target, box)) for box in truths]
    tracker.init(frames[0], truths[0], 0.0)
    for step in range(1, 30):
        tracker.update(frames[step], step / 30)
    tracker.correct(frames[20], truths[20], 20 / 30)
    assert overlaps([tracker.update(frames[step], step / 30) for step in range(21, 40)], truths[21:]).min() > 0.8


@pytest.mark.parametrize("seed", [1])
def test_a_bad_correction_is_refused_and_changes_nothing(stage, target):
    frames, tracker = [stage.shot((target, wander(step))) for step in range(4)], Tracker()
    first = tracker.init(frames[0], wander(0))
    for arguments, cause in [
        ((frames[1], (900, 0, 20, 20)), "outside"),
        ((frames[1], (5, 5)), "four numbers"),
        ((0 * frames[1][:200], wander(1)), "flat"),
        ((None, wander(1)), "is None"),
        ((frames[1], wander(1), "now"), "timestamp"),
    ]:
        with pytest.raises(ValueError, match=cause):
            tracker.correct(*arguments)
    assert [first, *map(tracker.update, frames[1:])] == play(frames, wander(0))
