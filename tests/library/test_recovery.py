"""Calls out of order, odd clocks, and a camera that changes its mode."""

import dataclasses
import math

import cv2
import numpy as np
import pytest

from edge_tld import Box, Tracker, TrackerConfig
from tests.library.footage import START, clip, finds, ground, on_target, path, picture, started, track


def timed(tracker, frames, times):
    return [tracker.init(frames[0], START, times[0]), *map(tracker.update, frames[1:], times[1:])]


def test_calls_before_init_say_so_and_do_no_harm(any_config, tmp_path):
    tracker = Tracker(any_config)
    calls = lambda: tracker.update(picture()), lambda: tracker.correct(picture(START), START)
    for call in (*calls, lambda: tracker.save(tmp_path / "a"), tracker.forget_position):
        with pytest.raises(ValueError, match="call init"):
            call()
    assert not list(tmp_path.iterdir())
    assert track(tracker, clip(3)) == track(Tracker(any_config), clip(3))


@pytest.mark.parametrize(
    "times",
    [[5.0] * 8, range(8, 0, -1), [None, 1, None, 2, None, 3, None, 4], np.arange(8) * 5e-324, np.arange(8) * 1e-9],
    ids=["repeating", "backwards", "now and then", "creeping", "in the wrong unit"],
)
@pytest.mark.slow
def test_a_clock_that_says_nothing_counts_as_thirty_frames_a_second(any_config, times):
    frames = [*clip(6), picture(), picture()]
    assert timed(Tracker(any_config), frames, times) == track(Tracker(any_config), frames)


@pytest.mark.parametrize("jump", [-1e9, 2, 1.8e9, 1e308])
def test_the_track_survives_a_jump_of_the_clock(config, jump):
    times = [step / 30 + jump * (step >= 15) for step in range(30)]
    results = timed(Tracker(config), clip(30), times)
    assert all(map(on_target, results, path(30)))


@pytest.mark.parametrize("timestamp", [math.nan, math.inf, "12", [1.0], 10**400], ids=lambda value: f"{value!r:.8}")
def test_a_timestamp_that_is_no_time_is_refused(timestamp):
    tracker, frames = Tracker(), clip(4)
    results = track(tracker, frames[:2])
    with pytest.raises(ValueError, match="finite number of seconds"):
        tracker.update(frames[2], timestamp)
    with pytest.raises(ValueError, match="finite number of seconds"):
        tracker.init(frames[2], START, timestamp)
    assert [*results, *map(tracker.update, frames[2:])] == track(Tracker(), frames)


@pytest.mark.parametrize("size", [(640, 480), (160, 120), (480, 360)])
def test_after_a_change_of_size_the_target_is_found_at_the_new_scale(config, size):
    tracker, box = started(config)
    assert finds(tracker, cv2.resize(picture(box), size), Box(*np.multiply(box, size[0] / 320)))
    assert finds(tracker, picture(box), box)


def test_every_preset_survives_changes_of_size(any_config):
    tracker, box = started(any_config, frames=5)
    for size in [(16, 16), (640, 16), (17, 333), (320, 240)]:
        assert tracker.update(np.zeros(size[::-1], np.uint8)).state == "lost"
    assert finds(tracker, picture(box), box)


def test_forgetting_the_position_searches_the_whole_frame(config):
    tracker, _ = started(config)
    tracker.forget_position()
    assert tracker.update(ground()).state == "lost"
    assert finds(tracker, picture(START.moved(150, -70)), START.moved(150, -70))


def test_a_result_is_frozen_and_not_a_tuple():
    result = Tracker().init(picture(START), START)
    assert not isinstance(result, tuple)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.box = None


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(ValueError, match="unknown preset 'kcf': choose from edge, lean"):
        TrackerConfig.preset("kcf")
