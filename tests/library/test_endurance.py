"""Long stretches of nothing, and many targets in turn."""

import contextlib
import cProfile
import gc
import itertools
import tracemalloc

import numpy as np
import pytest

from edge_tld import Tracker
from tests.library.footage import START, clip, finds, ground, learnt, noisy, on_target, path, picture, started, track

SLACK = 20_000  # bytes, for Python's own free lists
NOTHING = {
    "black": np.zeros((1, 240, 320, 3), np.uint8),
    "white": np.full((1, 240, 320, 3), 255, np.uint8),
    "noise": np.random.default_rng(0).integers(256, size=(16, 240, 320, 3), dtype=np.uint8),
}


@contextlib.contextmanager
def tracing():
    """Gives a measure of the bytes that were allocated since, and are still held."""

    def held():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        yield held
    finally:
        tracemalloc.stop()


def calls_made(tracker, frames):
    """A measure of work that a busy machine cannot disturb: no kernel's work grows with time."""
    with cProfile.Profile() as profile:
        for frame in itertools.islice(frames, 40):
            tracker.update(frame)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("box", [START, START.moved(0.4, 0.7).scaled(0.9), START.moved(120, 60)])
def test_identical_frames_do_not_drift(config, box):
    results = track(Tracker(config), [picture(START)] * 200, box)
    assert {result.state for result in results} == {"tracking"}
    corners = np.array([(x, y, x + w, y + h) for x, y, w, h in (result.box for result in results)])
    assert abs(corners - corners[0]).max() < 0.5


@pytest.mark.parametrize("sigma", [2, 8])
def test_a_noisy_frame_after_fifty_identical_ones_is_no_loss(config, sigma):
    still = picture(START)
    results = track(Tracker(config), [*[still] * 50, noisy(still, 0, sigma), still])
    assert {result.state for result in results} == {"tracking"}
    assert results[50].box.distance(results[49].box) < 0.5


@pytest.mark.parametrize("heading", [(-4, 0), (5, 0), (0, -4), (0, 4)], ids=["left", "right", "top", "bottom"])
def test_a_target_that_leaves_is_lost_and_then_found(config, heading):
    tracker, boxes = Tracker(config), path(90, *heading)
    results = track(tracker, map(picture, boxes))
    assert all(map(on_target, results[:20], boxes))
    assert [result.box for result in results[48:]] == [None] * 42
    assert results[-1].state == "lost"
    assert finds(tracker, picture(START.moved(90, 60)), START.moved(90, 60))


@pytest.mark.slow
@pytest.mark.parametrize("kind", NOTHING)
def test_minutes_of_nothing_are_lost_at_a_steady_cost(config, kind):
    (tracker, _), frames = started(config), itertools.cycle(NOTHING[kind])
    size = tracker.nbytes
    assert all(tracker.update(next(frames)).box is None for _ in range(30))
    early = calls_made(tracker, frames)
    assert all(tracker.update(next(frames), step / 10).state == "lost" for step in range(1200))
    late = calls_made(tracker, frames)
    with tracing() as held:
        before = [tracker.update(next(frames)).state for _ in range(60)].count("lost"), held()
        after = [tracker.update(next(frames)).state for _ in range(200)].count("lost"), held()
    assert (before[0], after[0]) == (60, 200)
    assert after[1] - before[1] < SLACK
    assert late < 1.5 * early
    assert tracker.nbytes < size + 100_000  # a few thumbnails, and its last look at a candidate
    assert finds(tracker, picture(START.moved(130, 70)), START.moved(130, 70))


def test_nbytes_counts_the_model_and_stays_as_init_left_it(any_config):
    tracker = Tracker(any_config)
    tracker.init(picture(START), START)
    size = tracker.nbytes
    assert sum(array.nbytes for array in learnt(tracker).values()) < size < 20e6
    for frame in [*clip(10), ground(), ground()]:
        tracker.update(frame)
        assert tracker.nbytes == pytest.approx(size, abs=40_000)  # it holds on to its latest looks and thumbnails


def test_init_again_equals_a_fresh_tracker(any_config):
    tracker, other = started(any_config, frames=6)[0], START.moved(130, 60)
    tracker.update(np.zeros((100, 100), np.uint16), timestamp=1e6)
    frames = [picture(START, box) for box in (*path(5, start=other), None, None)]
    assert track(tracker, frames, other) == track(Tracker(any_config), frames, other)


@pytest.mark.slow
def test_two_hundred_targets_leave_nothing_behind(config):
    tracker, boxes = Tracker(config), [START, START.moved(130, 60)]
    frames = [picture(*boxes)] * 2
    fresh = [track(Tracker(config), frames, box) for box in boxes]
    for turn in range(180):
        assert track(tracker, frames, boxes[turn % 2]) == fresh[turn % 2]
    with tracing() as held:
        for turn in range(20):
            assert track(tracker, frames, boxes[turn % 2]) == fresh[turn % 2]
        assert all(tracker.update(picture(START)).box is None for _ in range(60))  # only the old object is left
        del tracker
        assert held() < SLACK
