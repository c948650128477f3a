import cv2
import numpy as np
import pytest

from edge_tld import Box, Frame, Tracker, TrackerConfig
from tests.scenes.stage import SIZE, overlaps, play, wander

FORMATS = {
    "bgr": lambda frame: frame,
    "grey": lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY),
    "i420": lambda frame: Frame.i420(cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420), SIZE),
    "thermal": lambda frame: 7000 + 4 * cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY).astype(np.uint16),
}


def follow(frames, truths, preset="edge"):
    return overlaps(play(frames, truths[0], TrackerConfig.preset(preset)), truths)


@pytest.mark.parametrize("preset", ["edge", "lean"])
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.slow
def test_follows_in_every_format(stage, target, format, preset):
    truths = [wander(step) for step in range(60)]
    assert follow((FORMATS[format](stage.shot((target, box))) for box in truths), truths, preset).min() > 0.7


@pytest.mark.parametrize("side", [10, 260])
def test_follows_a_speck_and_a_target_that_fills_half_the_frame(stage, target, side):
    truths = [wander(step, side, around=(240, 180)) for step in range(80)]
    assert follow((stage.shot((target, box)) for box in truths), truths).min() > 0.6


@pytest.mark.parametrize("growth", [0.99, 1.01])
def test_box_follows_the_size(stage, target, growth):
    truths = [wander(step, 50 * growth**step) for step in range(80)]
    assert follow((stage.shot((target, box)) for box in truths), truths).min() > 0.7


def test_box_follows_the_shape(stage, target):
    truths = [Box.around(*wander(step).centre, 40 * 1.003**step, 40 / 1.003**step) for step in range(140)]
    first_shape = Box.around(*truths[-1].centre, 40, 40).overlap(truths[-1])
    assert follow((stage.shot((target, box)) for box in truths), truths)[-1] > 0.65 > first_shape


@pytest.mark.parametrize("preset", ["edge", "lean"])
@pytest.mark.slow
def test_a_still_target_neither_drifts_nor_jitters(stage, target, preset):
    box = wander(0)
    results = play((stage.shot((target, box)) for _ in range(300)), box, TrackerConfig.preset(preset))
    edges = np.array([(x, y, x + w, y + h) for x, y, w, h in (result.box for result in results)])
    assert abs(edges - edges[0]).max() < 1.5
    assert np.diff(edges, axis=0).std() < 0.25


def test_catches_a_leap_beyond_the_filters_window(stage, target, tracker):
    truths = [wander(step).moved(130, 60) for step in range(60, 70)]
    found = overlaps([tracker.update(stage.shot((target, box))) for box in truths], truths)
    assert found[3:].min() > 0.6


@pytest.mark.parametrize("paint", [(0, 0, 255), (255, 0, 0)])
def test_follows_a_marker_that_green_does_not_show(paint, tmp_path):
    def marker(step):
        frame = np.zeros((240, 320, 3), np.uint8)
        frame[100:130, 40 + 2 * step : 80 + 2 * step] = paint
        return frame

    tracker = Tracker()
    tracker.init(marker(0), (40, 100, 40, 30))
    for step in range(1, 40):
        assert tracker.update(marker(step)).box.overlap(Box(40 + 2 * step, 100, 40, 30)) > 0.8
    tracker.save(tmp_path / "marker.npz")
    loaded = Tracker.load(tmp_path / "marker.npz")
    assert [loaded.update(marker(90)) for _ in range(5)][-1].box.overlap(Box(220, 100, 40, 30)) > 0.6
