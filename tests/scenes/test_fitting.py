import math

import numpy as np
import pytest

from edge_tld import Box, Tracker, fit_box
from tests.library.footage import FORMATS
from tests.scenes.stage import SIZE, Stage, moving, overlaps, pad, play, seen, sprite, wander


def fits(side, choose, convert=np.asarray):
    """The overlap with the truth in each of several scenes."""
    for seed in range(8):
        random = np.random.default_rng(seed)
        stretch = np.exp(random.uniform(-0.3, 0.3))
        truth = Box.around(*random.uniform((200, 150), (280, 210)), side * stretch, side / stretch)
        frame = convert(Stage(1 + seed % 2).shot((sprite(seed), truth)))
        yield fit_box(frame, choose(truth, random)).overlap(truth)


def tap(box, random):
    return box.centre + random.uniform(-0.2, 0.2, 2) * box[2:]


def drag(box, random):
    return Box.around(*tap(box, random), *random.uniform(1.3, 2, 2) * box[2:])


@pytest.mark.parametrize("choose", [tap, drag])
@pytest.mark.parametrize("side", [8, 16, 40, 90, 180])
def test_an_object_of_any_size_is_fitted(side, choose):
    assert np.mean(list(fits(side, choose))) > 0.6


PART = pytest.mark.xfail(strict=False, reason="without colour, a tap often picks one panel of the object")


@pytest.mark.parametrize("format", [pytest.param(one, marks=[PART] * (one in ("grey", "thermal"))) for one in FORMATS])
def test_every_format_is_fitted(format):
    assert np.mean(list(fits(40, tap, FORMATS[format]))) > (0.5 if format in ("grey", "thermal") else 0.6)


def test_a_box_that_is_right_already_stays_nearly_so():
    assert np.mean(list(fits(40, lambda box, random: box))) > 0.75


@pytest.mark.parametrize("spot", [(0.5, 0.3), (0.23, 0.5), (0.1, 0.1)])
@pytest.mark.parametrize("side", [170, 340])
@pytest.mark.slow
def test_a_tap_on_a_plain_patch_of_a_large_pad_can_be_tracked(stage, side, spot):
    place, cameras = Box.around(240, 180, side, side), [moving(shift=(step, step / 2)) for step in range(30)]
    frames, point = [stage.shot((pad(), place), camera=one) for one in cameras], place[:2] + np.multiply(spot, side)
    box = fit_box(frames[0], point)
    assert box.share_within(place) > 0.4
    assert overlaps(play(frames, box), [seen(box, camera) for camera in cameras]).min() > 0.6


@pytest.mark.parametrize("point", [(0, 0), SIZE, (SIZE[0], 100), (200, 0)])
def test_a_tap_on_the_frames_edge_gives_a_box_that_init_takes(stage, point):
    frame = stage.shot()
    assert Tracker().init(frame, fit_box(frame, point)).state == "tracking"


@pytest.mark.parametrize("size", [(16, 16), (16, 360), (480, 16)])
def test_the_smallest_frames_are_fitted(stage, size):
    assert fit_box(stage.shot()[: size[1], : size[0]], (8, 8)).share_within(Box(0, 0, *size)) > 0.25


@pytest.mark.parametrize("convert", [list, np.array, np.float32, np.int16])
def test_a_point_may_be_any_two_numbers(stage, target, convert):
    frame = stage.shot((target, wander(0)))
    box = fit_box(frame, convert((200, 170)))
    assert box == fit_box(frame, (200, 170))
    assert {type(number) for number in box} == {float}


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ((-1, 5), "outside the 480x360 frame"),
        ((5, 361), "outside the 480x360 frame"),
        ((math.nan, 5), "nan"),
        ((900, 0, 20, 20), "outside"),
        ((5, 5, 0, 20), "too small"),
        ((1, 2, 3), "a point .* or a box"),
        (((1, 2), (30, 40)), "a point .* or a box"),
        ("200,170", "a point .* or a box"),
        (None, "a point .* or a box"),
    ],
)
@pytest.mark.parametrize("seed", [1])
def test_a_bad_choice_is_refused_by_name(stage, choice, cause):
    with pytest.raises(ValueError, match=cause):
        fit_box(stage.shot(), choice)
