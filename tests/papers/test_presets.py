"""The four presets, through the public tracker."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from edge_tld import Frame, Tracker, TrackerConfig
from tests.papers.scenes import (
    BACKGROUND,
    GRAINY_TARGET,
    PAPER_PRESETS,
    SIZE,
    SMOOTH_TARGET,
    START,
    scene,
    started,
    texture,
    walk,
)

each_preset = pytest.mark.parametrize("preset", PAPER_PRESETS)
each_target = pytest.mark.parametrize("target", [SMOOTH_TARGET, GRAINY_TARGET], ids=["smooth", "grainy"])
ELSEWHERE = START.moved(110, -45)


def finds(tracker, box, target=SMOOTH_TARGET, background=BACKGROUND):
    """The target walks up to the box, because Kalal's integrator sits out any frame that shows two clusters."""
    result = [tracker.update(scene(box.moved(-step, step), target, background)) for step in range(5, -1, -1)][-1]
    return result.box is not None and result.box.overlap(box) > 0.6


@each_preset
@each_target
def test_it_follows_a_target_that_moves_and_grows(preset, target):
    tracker = started(preset, target)
    size = tracker.nbytes
    results = [(tracker.update(scene(box, target)), box) for box in walk(45, growth=1.01)]
    on_target = [result.box.overlap(box) > 0.6 for result, box in results]
    assert np.mean(on_target) > (0.8 if preset == "tld-ulbp" else 0.99)  # its histograms can prefer a part for a while
    assert on_target[-1]
    assert all(0 <= result.confidence <= 1 for result, _ in results)
    assert tracker.nbytes == pytest.approx(size, rel=0.01)  # it holds on to a few thumbnails


@each_preset
@pytest.mark.parametrize("gap", [0, 255, "noise"])
def test_it_is_lost_without_a_picture_and_then_finds_the_target_elsewhere(preset, gap):
    tracker = started(preset)
    for box in walk(10):
        tracker.update(scene(box))
    for seed in range(20):
        result = tracker.update(texture(seed, SIZE, 0.3, 60) if gap == "noise" else np.full(SIZE[::-1], gap, np.uint8))
        assert result.box is None
    assert result.state == "lost"
    assert finds(tracker, ELSEWHERE)


@each_preset
@pytest.mark.parametrize(("dx", "dy"), [(-5, 0), (5, 0), (0, -5), (0, 5)])
@pytest.mark.slow
def test_it_is_lost_when_the_target_leaves_by_an_edge_and_finds_it_again(preset, dx, dy):
    sky, tracker = BACKGROUND // 8 + 110, Tracker(TrackerConfig.preset(preset))
    tracker.init(scene(START, background=sky), START)
    for step in range(1, 46):
        result = tracker.update(scene(START.moved(dx * step, dy * step), background=sky))
    assert result.box is None
    assert finds(tracker, ELSEWHERE, background=sky)


@each_preset
def test_a_still_picture_and_then_noise_keep_the_box(preset):
    tracker, frame = started(preset), scene(START)
    for _ in range(50):
        tracker.update(frame)
    assert tracker.update(cv2.addWeighted(frame, 1, texture(5, SIZE, 0.3, 3), 1, -128)).box.overlap(START) > 0.8


@each_preset
@each_target
def test_a_loaded_tracker_starts_lost_and_finds_its_target(preset, target, tmp_path):
    tracker = started(preset, target)
    for box in walk(10):
        tracker.update(scene(box, target))
    tracker.save(tmp_path / "target.npz")
    loaded = Tracker.load(tmp_path / "target.npz")
    assert loaded.config.name == preset
    assert loaded.update(scene(None)).state == "lost"
    assert finds(loaded, ELSEWHERE, target)


def test_the_recognition_module_chooses_ulbp_for_clear_texture_and_otherwise_is_tld():
    def results(preset, target):
        tracker = started(preset, target)
        return [tracker.update(scene(box, target)) for box in walk(5)]

    assert started("tld-ulbp", SMOOTH_TARGET)._parts.heirs["recognition"].memory()["textured"].all()
    assert results("tld-ulbp", SMOOTH_TARGET) != results("tld", SMOOTH_TARGET)
    assert results("tld-ulbp", GRAINY_TARGET) == results("tld", GRAINY_TARGET)


@each_preset
def test_every_format_and_one_reused_buffer_give_the_same_results_bit_for_bit(preset):
    buffer = np.zeros((SIZE[1], SIZE[0] + 16), np.uint8)

    def reused(grey):
        buffer[:, : SIZE[0]] = grey
        return buffer[:, : SIZE[0]]

    def yuv(grey):
        return Frame.i420(np.vstack([grey, np.full((SIZE[1] // 2, SIZE[0]), 128, np.uint8)]), SIZE)

    formats = [np.asarray, reused, np.asfortranarray, yuv, lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA)]
    trackers = {wrap: Tracker(TrackerConfig.preset(preset)) for wrap in formats}
    for wrap, tracker in trackers.items():
        tracker.init(wrap(scene(START)), START)
    for box in [*walk(8), None, ELSEWHERE, ELSEWHERE]:
        frame = scene(box)
        assert len({tracker.update(wrap(frame)) for wrap, tracker in trackers.items()}) == 1
        assert np.array_equal(frame, scene(box))


@each_preset
@pytest.mark.parametrize(
    ("size", "box"),
    [
        ((320, 240), (-20, 100, 48, 48)),
        ((320, 240), (0, 0, 320, 240)),
        ((320, 240), (-150, -110, 620, 460)),
        ((520, 60), (5, 5, 500, 10)),
        ((60, 520), (5, 5, 10, 500)),
        ((160, 120), (50.5, 50.25, 4, 4)),
        ((16, 16), (4, 4, 8, 8)),
        ((8192, 64), (8000, 10, 40, 40)),
    ],
)
def test_awkward_boxes_and_frames_are_tracked(preset, size, box):
    frame, tracker = texture(4, size, 2, 50), Tracker(TrackerConfig.preset(preset))
    first = tracker.init(frame, box).box
    for _ in range(2):
        assert tracker.update(frame).box.overlap(first) > 0.6


@each_preset
def test_it_finds_the_target_after_a_change_of_frame_size(preset):
    tracker, larger = started(preset), cv2.resize(scene(START), None, fx=2, fy=2)
    box = [tracker.update(larger) for _ in range(3)][-1].box
    assert box.overlap(START._make(2 * side for side in START)) > 0.6


@pytest.mark.slow
def test_the_default_preset_loads_none_of_these_parts():
    code = "import sys, edge_tld; edge_tld.Tracker(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "masked_filter" in modules
    assert "tracking.papers" not in modules
