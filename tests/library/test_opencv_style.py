import cv2
import pytest

from edge_tld import OpenCVTracker, Tracker
from tests.library.footage import START, clip, ground, track


def test_it_gives_the_trackers_boxes_in_the_form_that_opencv_draws(any_config):
    tracker, frames = OpenCVTracker(any_config), clip(6)
    assert tracker.init(frames[0], (100, 90, 40, 32)) is None
    for frame, expected in zip(frames[1:], track(Tracker(any_config), frames)[1:], strict=True):
        ok, box = tracker.update(frame)
        assert ok is True
        assert box == pytest.approx(expected.box, abs=0.5)
        assert cv2.rectangle(0 * frame, box, (0, 255, 0)).any()


def test_a_predicted_box_is_not_passed_off_as_seen():
    tracker = OpenCVTracker()
    track(tracker, clip(10), START)
    assert [tracker.update(0 * ground()) for _ in range(30)] == [(False, (0, 0, 0, 0))] * 30
