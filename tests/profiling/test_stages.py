import subprocess
import sys
import time

import pytest

from edge_tld import Box, Tracker, TrackerConfig
from edge_tld.profiling.feed import absent_target, as_csi
from edge_tld.profiling.plan import STAGES
from edge_tld.profiling.stages import TimedTracker
from edge_tld.tracking.config import PRESETS
from tests.service.running import ROOT, SCENE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def frames():
    return [as_csi(SCENE.frame(index)) for index in range(20)]


@pytest.mark.parametrize("preset", PRESETS)
def test_timing_changes_no_result_and_counts_nothing_twice(preset, frames):
    plain, timed = Tracker(TrackerConfig.preset(preset)), TimedTracker(TrackerConfig.preset(preset))
    for tracker in (plain, timed):
        tracker.init(frames[0], SCENE.truth(0))
    timed.take_stage_seconds()
    for index, frame in enumerate(frames[1:8]):
        if index == 5:
            plain.forget_position()
            timed.forget_position()
            timed.take_stage_seconds()
        started = time.perf_counter()
        result = timed.update(frame)
        whole, stages = time.perf_counter() - started, timed.take_stage_seconds()
        assert result == plain.update(frame)
        assert min(stages) > 0
        assert sum(stages) < whole
    assert timed.take_stage_seconds() == [0] * len(STAGES)
    assert timed.nbytes == plain.nbytes


def test_the_absent_target_has_the_real_ones_contrast_and_opposite_brightness(frames):
    picture, box = absent_target(frames[0], Box(200, 240, 70, 40))
    x, y, w, h = map(int, box)
    real, absent = frames[0].to_bgr()[240:280, 200:270], picture[y : y + h, x : x + w]
    assert (absent.std(), absent.mean()) == pytest.approx((real.std(), 255 - real.mean()))


def test_the_service_loads_none_of_the_profiler():
    code = "import sys, edge_tld.cli.run, edge_tld.service.runner, edge_tld.tracker; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert "edge_tld.service.loop" in modules
    assert "edge_tld.profiling" not in modules


def test_a_first_selection_and_update_import_nothing():
    code = (
        "import sys, edge_tld; from edge_tld.sources.scene import Scene; scene = Scene(); frame = scene.frame(0);"
        "box, tracker = scene.truth(0), edge_tld.Tracker(); loaded = set(sys.modules);"
        "tracker.init(frame, box); tracker.update(frame); print(*set(sys.modules) - loaded)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split() == []
