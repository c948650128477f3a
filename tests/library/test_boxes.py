import math

import cv2
import numpy as np
import pytest

from edge_tld import Box, Result, Tracker
from edge_tld.tracking.inputs import MIN_BOX_SIDE
from tests.library.footage import START, as_i420, clip, ground, noisy, picture, track

AWKWARD = {
    "partly outside": (-20, 200, 48, 48),
    "over a corner": (-18, -22, 48, 48),
    "whole frame": (0, 0, 640, 480),
    "wide": (5, 5, 500, 10),
    "tall": (5, 5, 10, 500),
    "fractional": (100.3, 90.7, 40.5, 31.25),
    "smallest": (300, 200, MIN_BOX_SIDE, MIN_BOX_SIDE),
}
REFUSED = {
    "no width": ((10, 10, 0, 20), "too small"),
    "negative": ((50, 50, -20, -20), "too small"),
    "under the minimum": ((50, 50, MIN_BOX_SIDE - 0.1, 20), "too small"),
    "nan size": ((10, 10, math.nan, 20), "not finite"),
    "infinite place": ((-math.inf, 10, 20, 20), "not finite"),
    "outside": ((400, 300, 20, 20), "outside the 320x240 frame"),
    "far outside": ((-1e300, 1e300, 20, 20), "outside"),
    "barely inside": ((-39, 100, 40, 40), "outside"),
    "sliver": ((5, 5, 300, 4), "sliver"),
    "huge": ((0, 0, 1e9, 1e9), "too large"),
    "none": (None, "four numbers"),
    "three numbers": ((1, 2, 3), "four numbers"),
    "two corners": (((100, 90), (140, 122)), "four numbers"),
    "text": ("100,90,40,32", "four numbers"),
    "beyond floats": ((10**400, 0, 20, 20), "four numbers"),
}


def panning(count):
    """The scene slides right and down by a pixel a frame."""
    return [ground(660, 500)[20 - step : 500 - step, 20 - step : 660 - step] for step in range(count)]


THIN = pytest.mark.xfail(strict=False, reason="a box fifty times as long as it is thick may miss a frame")


@pytest.mark.parametrize(
    "box", [pytest.param(box, id=name, marks=[THIN] * (name in ("wide", "tall"))) for name, box in AWKWARD.items()]
)
def test_an_awkward_box_tracks(config, box):
    for step, result in enumerate(track(Tracker(config), panning(10), box)):
        assert result.state == "tracking"
        assert result.box.overlap(Box(*box).moved(step, step)) > 0.5


@pytest.mark.parametrize("box", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.slow
def test_every_preset_takes_an_awkward_box(any_config, box):
    first, *others = track(Tracker(any_config), panning(2), box)
    assert first == Result("tracking", Box(*box), None, 1.0)
    assert all(np.isfinite(one.box or one.predicted or one.confidence).all() for one in others)


@pytest.mark.parametrize(
    "convert", [list, np.array, np.int16, np.float32, np.uint8, np.atleast_2d, lambda box: tuple(map(np.int64, box))]
)
def test_a_box_may_be_any_four_numbers(convert):
    results = track(Tracker(), clip(4), convert(START))
    assert results == track(Tracker(), clip(4))
    assert {type(number) for one in results for number in (*one.box, one.confidence)} == {float}


@pytest.mark.parametrize(("box", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_box_is_refused_by_name(box, cause):
    with pytest.raises(ValueError, match=cause):
        Tracker().init(picture(START), box)


@pytest.mark.parametrize("flat", [np.uint8(0), np.uint8(255), np.uint16(8000)])
def test_a_flat_patch_is_refused(any_config, flat):
    with pytest.raises(ValueError, match="flat"):
        Tracker(any_config).init(np.full((240, 320), flat), START)


def sky(sigma):
    """Bluer toward the top, and darker toward the corners."""
    down, across = np.mgrid[-1:1:240j, -1:1:320j][..., None]
    return noisy(((225, 180, 140) + down * (5, 20, 35)) * (1 - 0.1 * (across**2 + down**2)), 0, sigma)


NOTHING = {
    "clear sky": lambda: sky(0),
    "noisy sky": lambda: sky(4),
    "compressed sky": lambda: cv2.imdecode(cv2.imencode(".jpg", sky(3), [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 1),
    "sky in YUV": lambda: as_i420(sky(4)),
    "capped lens": lambda: noisy(np.full((240, 320, 3), 12), 0, 3),
    "capped lens at high gain": lambda: noisy(np.full((240, 320, 3), 30), 0, 12),
    "closed thermal shutter": lambda: np.random.default_rng(0).normal(8000, 4, (240, 320)).astype(np.uint16),
}


@pytest.mark.parametrize("side", [8, 20, 48, 120, 240])
@pytest.mark.parametrize("kind", NOTHING)
def test_nothing_to_track_is_refused(kind, side):
    tracker, frame = Tracker(), NOTHING[kind]()
    for x, y in np.random.default_rng(side).uniform(0, (320 - side, 240 - side), (10, 2)):
        with pytest.raises(ValueError, match="flat"):
            tracker.init(frame, (x, y, side, side))


def test_a_speck_in_that_sky_is_accepted():
    frame = cv2.ellipse(sky(4), (150, 100), (4, 2), 20, 0, 360, (150, 120, 100), cv2.FILLED)
    assert Tracker().init(frame, (145, 97, 10, 7)).state == "tracking"


@pytest.mark.parametrize("seed", range(20))
def test_a_small_box_full_of_edges_is_not_taken_for_noise(seed):
    """As of a distant lorry in traffic."""
    random = np.random.default_rng(seed)
    frame = 128 + np.add.outer(random.normal(0, 16, 120).repeat(2), random.normal(0, 10, 160).repeat(2))
    assert Tracker().init(frame.clip(0, 255).astype(np.uint8), (150, 100, 20, 23)).state == "tracking"


def test_a_plain_shape_is_followed_by_its_outline(config):
    frames = np.full((10, 240, 320), 200, np.uint8)
    for step, frame in enumerate(frames):
        frame[90:122, 100 + 2 * step : 140 + 2 * step] = 30
    assert track(Tracker(config), frames)[-1].box.overlap(START.moved(18, 0)) > 0.7


def test_a_running_track_goes_on_after_refused_boxes(any_config):
    tracker, frames = Tracker(any_config), clip(6)
    results = track(tracker, frames[:3])
    for box, cause in [*REFUSED.values(), (START, "flat")]:
        with pytest.raises(ValueError, match=cause):
            tracker.init(np.zeros((240, 320), np.uint16), box, timestamp=99)
    assert [*results, *map(tracker.update, frames[3:])] == track(Tracker(any_config), frames)
