"""The Kalman filter and the failure test."""

import numpy as np
import pytest

from edge_tld import Box
from edge_tld.tracking.follow import kalman
from edge_tld.tracking.follow.failure import HISTORY, FailureTest, push_and_summarise
from tests.kernels import reference


def test_kalman_equals_the_six_state_matrices(random):
    measured = np.array([100.0, 80, 30, 20])
    ours = kalman.Kalman(Box.around(*measured))
    textbook = reference.Kalman(measured, kalman.MEASUREMENT, kalman.FIRST_SPEED, kalman.ACCELERATION, kalman.GROWTH)
    for seconds in random.uniform(0.005, 0.3, 60):
        ours.predict(seconds)
        textbook.predict(seconds)
        shake = random.normal(size=2)
        ours.move(*shake)
        textbook.x[:2] += shake
        measured += random.normal((2, -1, 0.1, 0.1), 0.5)
        if random.random() < 0.7:
            ours.correct(Box.around(*measured))
            textbook.correct(measured)
        assert (*ours.box.centre, *ours.box[2:], ours.vx, ours.vy) == pytest.approx(tuple(textbook.x), abs=1e-6)


def test_push_and_summarise(random):
    history, summary, values = np.full(7, -1, np.float32), np.zeros(2, np.float32), random.random(20)
    for count, value in enumerate(values, 1):
        push_and_summarise(history, value, summary)
        kept = values[:count][::-1][:7]
        assert history[: len(kept)] == pytest.approx(kept)
        assert summary == pytest.approx([kept.mean(), kept.std()], abs=1e-3)


def fails_just_below(bar, peaks, sigmas, least_spread):
    test = FailureTest(sigmas, least_spread)
    for peak in peaks:
        test.record(peak)
    return test.fails(bar - 1e-3) and not test.fails(bar + 1e-3)


def test_the_bar_is_sigmas_below_the_mean_with_one_over_n_in_the_variance():
    assert fails_just_below(0.5 - 2 * 0.1, [0.4, 0.6] * 3, sigmas=2, least_spread=0.01)


def test_old_peaks_are_forgotten():
    assert fails_just_below(0.5 - 2 * 0.1, [9.0] * 30 + [0.4, 0.6] * HISTORY, sigmas=2, least_spread=0.01)


def test_a_still_scene_keeps_a_floor_under_sigma():
    assert fails_just_below(0.5 - 4 * 0.05, [0.5] * 200, sigmas=4, least_spread=0.1)


def test_nothing_fails_before_there_is_a_history():
    assert not FailureTest(4, 0.1).fails(0.0)
