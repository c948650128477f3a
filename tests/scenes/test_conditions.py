"""What real cameras and real weather do to the picture."""

import cv2
import numpy as np
import pytest

from edge_tld import Box
from tests.scenes.stage import SIZE, Stage, assert_finds, assert_found, overlaps, play, views, wander

pytestmark = pytest.mark.slow

TRUTHS = [wander(step) for step in range(80)]


def grey(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def radiometric(frame):
    return 29000 + grey(frame).astype(np.uint16)


def with_hot_corner(frame):
    counts = radiometric(frame)
    counts[:40, :40] = 42000
    return counts


def with_hot_neighbour(frame):
    counts = radiometric(frame)
    counts[215:230, 200:215] = 42000
    return counts


CHANGES = {
    "pink": (np.asarray, lambda frame: cv2.multiply(frame, (1.15, 0.8, 1.3, 0))),
    "blue": (np.asarray, lambda frame: cv2.multiply(frame, (1.5, 1.0, 0.6, 0))),
    "darker": (np.asarray, lambda frame: cv2.convertScaleAbs(frame, alpha=0.35)),
    "brighter": (lambda frame: frame // 2, np.asarray),
    "night mode": (np.asarray, lambda frame: cv2.cvtColor(grey(frame), cv2.COLOR_GRAY2BGR)),
    "black-hot": (grey, lambda frame: 255 - grey(frame)),
    "a hot object far off": (radiometric, with_hot_corner),
    "a hot object nearby": (radiometric, with_hot_neighbour),
}


@pytest.mark.parametrize(("before", "after"), CHANGES.values(), ids=CHANGES)
def test_the_whole_picture_changes_at_once(stage, target, before, after):
    frames = ((before if step < 40 else after)(stage.shot((target, box))) for step, box in enumerate(TRUTHS))
    assert_found(play(frames, TRUTHS[0]), TRUTHS, within=45)


@pytest.mark.parametrize("exposure", [0.3, 1.7])
def test_a_step_of_exposure_under_a_moving_camera_costs_no_frame(stage, target, exposure):
    frames = (
        stage.shot((target, box), pan=(3 * step, step), exposure=1 if step < 40 else exposure)
        for step, box in enumerate(TRUTHS)
    )
    assert_found(play(frames, TRUTHS[0]), TRUTHS, within=0)


@pytest.mark.parametrize("speed", [1, 2])
def test_someone_in_another_coat_who_passes_in_front_is_not_learnt(stage, speed):
    ground, steps = stage.shot() // 2 + 64, range(-60, 50)

    def shot(step):
        frame = ground.copy()
        for x, y, coat in ((240 + speed * step, 180, (40, 40, 200)), (240 - speed * step, 184, (200, 80, 40))):
            cv2.rectangle(frame, (x - 4, y + 4), (x + 4, y + 22), (50, 40, 35), cv2.FILLED)
            cv2.ellipse(frame, (x, y - 4), (8, 11), 0, 0, 360, coat, cv2.FILLED, cv2.LINE_AA)
            cv2.circle(frame, (x, y - 18), 4, (120, 150, 200), cv2.FILLED, cv2.LINE_AA)
        return frame

    truths = [Box.around(240 + speed * step, 180, 18, 46) for step in steps]
    assert overlaps(play(map(shot, steps), truths[0]), truths)[-15:].min() > 0.5


def test_a_bright_passer_by_does_not_count_as_a_change_of_palette_in_a_grey_scene(stage):
    ground = cv2.cvtColor(grey(stage.shot()) // 2 + 64, cv2.COLOR_GRAY2BGR)

    def shot(step):
        frame = ground.copy()
        for x, y, coat in ((240 + 3 * step, 180, (40, 40, 200)), (240 - 3 * step, 184, (200, 80, 40))):
            cv2.ellipse(frame, (x, y), (9, 16), 0, 0, 360, coat, cv2.FILLED, cv2.LINE_AA)
            cv2.circle(frame, (x, y - 18), 5, (120, 150, 200), cv2.FILLED, cv2.LINE_AA)
        return frame

    steps = range(-40, 30)
    truths = [Box.around(240 + 3 * step, 176, 20, 42) for step in steps]
    assert overlaps(play(map(shot, steps), truths[0]), truths)[-15:].min() > 0.5


def test_the_picture_freezes_and_then_jumps_on(stage, target, tracker):
    frozen = stage.shot((target, wander(60)))
    results = [tracker.update(frozen) for _ in range(2)]
    before = views(tracker)
    results += [tracker.update(frozen) for _ in range(25)]
    assert_found(results, [wander(60)] * 27, within=0)
    assert views(tracker) == before
    assert_finds(tracker, stage, target, [wander(step) for step in range(87, 110)], within=8)


def test_a_target_may_be_anywhere_after_a_freeze(stage, target, tracker):
    frozen = stage.shot((target, wander(60)))
    for _ in range(27):
        tracker.update(frozen)
    assert_finds(tracker, stage, target, [wander(step, around=(380, 290)) for step in range(20)], within=8)


def test_a_crosshair_that_is_burnt_in_is_left_behind(stage, target):
    def shot(box):
        frame = stage.shot((target, box), pan=box[:2])
        return cv2.drawMarker(frame, (SIZE[0] // 2, SIZE[1] // 2), (255, 255, 255), markerSize=26)

    truths = [Box.around(240 + 2 * max(step - 40, 0), 180 + 2 * np.sin(step / 4), 36, 26) for step in range(90)]
    assert_found(play(map(shot, truths), truths[0]), truths, within=80)


@pytest.mark.parametrize("everything", [False, True], ids=["the target alone", "the whole scene"])
def test_a_fade_into_haze_leaves_no_box_on_empty_ground(stage, target, tracker, everything):
    def haze():
        return cv2.convertScaleAbs(stage.shot(), alpha=0.15, beta=150) if everything else stage.shot()

    for step in range(60):
        shot = stage.shot((target, wander(60 + step / 4)))
        tracker.update(cv2.addWeighted(shot, 1 - step / 60, haze(), step / 60, 0))
    assert not any([tracker.update(haze()).box for _ in range(60)][10:])
    assert_finds(tracker, stage, target, [wander(step, around=(340, 250)) for step in range(45)], within=30)


@pytest.mark.parametrize("speed", [0.7, 3])
def test_cover_that_slides_over_a_still_target_does_not_carry_the_box_off(stage, target, tracker, seed, speed):
    parked, cover = wander(59), Stage(seed + 50).shot()[:96, :96]
    lefts = np.arange(parked.x - 100, parked.x + parked.w + 40, speed)
    covers = [Box(left, parked.y - 25, 90, 90) for left in lefts]
    results = [tracker.update(stage.shot((target, parked), (cover, box))) for box in covers]
    hidden = [result for result, box in zip(results, covers, strict=True) if parked.share_within(box) > 0.999]
    assert not any(result.box for result in hidden[3:])
    assert all(result.box.share_within(parked) > 0.2 for result in results if result.box)  # it may shrink to what shows
    assert overlaps(results[-3:], [parked] * 3).min() > 0.5  # and is slow to grow back


@pytest.mark.parametrize("speed", [1, 2, 4])
@pytest.mark.parametrize("order", [1, -1], ids=["behind", "in front"])
def test_of_two_look_alikes_that_cross_ours_keeps_its_course(stage, target, speed, order):
    steps = range(-100 // speed, 100 // speed)
    ours, theirs = (
        [Box.around(240 + way * speed * step, y, 30, 36) for step in steps] for way, y in ((1, 180), (-1, 184))
    )
    frames = (stage.shot(*[(target, one), (target, other)][::order]) for one, other in zip(ours, theirs, strict=True))
    assert overlaps(play(frames, ours[0]), ours)[-40 // speed :].min() > 0.5
