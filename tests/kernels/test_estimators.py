"""The Kalman filter and the failure test."""

import numpy as np
import pytest

from edge_tld.tracking.box import Pose
from edge_tld.tracking.follow import kalman
from edge_tld.tracking.follow.failure import FailureTest, push_and_summarise
from tests.kernels import reference

HISTORY = 50


def test_kalman_equals_the_six_state_matrices(random):
    measured = np.array([100.0, 80, 30, 20])
    ours = kalman.Kalman(Pose(*measured))
    textbook = reference.Kalman(measured, kalman.MEASUREMENT, kalman.FIRST_SPEED, kalman.ACCELERATION, kalman.GROWTH)
    for seconds in random.uniform(0.005, 0.3, 60):
        ours.predict(seconds)
        textbook.predict(seconds)
        shake = random.normal(size=2)
        ours.place(ours.pose.at(*ours.pose[:2] + shake), ours.velocity)
        textbook.x[:2] += shake
        measured += random.normal((2, -1, 0.1, 0.1), 0.5)
        if random.random() < 0.7:
            ours.correct(Pose(*measured))
            textbook.correct(measured)
        assert (*ours.pose[:4], ours.velocity.real, ours.velocity.imag) == pytest.approx(tuple(textbook.x), abs=1e-6)


def test_push_and_summarise_weighs_the_latest_span_by_duration(random):
    history, summary, span = np.zeros((2, 16), np.float32), np.zeros(2, np.float32), 12
    moments = []
    for value, duration in zip(random.random(30), random.integers(1, 5, 30), strict=True):
        push_and_summarise(history, value, float(duration), span, summary)
        moments += [value] * duration
        assert summary == pytest.approx([np.mean(moments[-span:]), np.std(moments[-span:])], abs=1e-3)


def fails_just_below(bar, peaks, sigmas, least_spread):
    test = FailureTest(sigmas, least_spread, HISTORY)
    for peak in peaks:
        test.record(peak, 1)
    return test.fails(bar - 1e-3) and not test.fails(bar + 1e-3)


def test_the_bar_is_sigmas_below_the_mean_with_one_over_n_in_the_variance():
    assert fails_just_below(0.5 - 2 * 0.1, [0.4, 0.6] * 3, sigmas=2, least_spread=0.01)


def test_old_peaks_are_forgotten():
    assert fails_just_below(0.5 - 2 * 0.1, [9.0] * 30 + [0.4, 0.6] * HISTORY, sigmas=2, least_spread=0.01)


def test_a_still_scene_keeps_a_floor_under_sigma():
    assert fails_just_below(0.5 - 4 * 0.05, [0.5] * 200, sigmas=4, least_spread=0.1)


def test_nothing_fails_before_there_is_a_history():
    assert not FailureTest(4, 0.1, HISTORY).fails(0.0)
