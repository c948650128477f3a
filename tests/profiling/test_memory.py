import re
import subprocess
import sys

import pytest

from edge_tld import Tracker, TrackerConfig
from edge_tld.service.warm_up import fill_cache
from edge_tld.sources.scene import Scene
from tests.service.running import ROOT

pytestmark = pytest.mark.slow


def test_a_short_soak_does_not_grow():
    fill_cache(TrackerConfig())
    command = [sys.executable, "-m", "tools.soak", "--frames=4500"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)  # its verdict on speed is not ours
    growth = {name: float(value) for name, value in re.findall(r"(\w+) \w+ grew by +(\S+)", done.stdout)}
    assert growth, done.stderr
    assert max(growth["resident"], growth["anonymous"]) < 1
    assert growth["Python"] < 400  # one object kept in every tenth frame would be more
    losses, selections = map(int, re.search(r"(\d+) losses, (\d+) selections", done.stdout).groups())
    assert min(losses, selections) > 3


@pytest.fixture(scope="module")
def scene():
    return Scene((1280, 720))


@pytest.mark.parametrize("preset", ["edge", "lean"])
@pytest.mark.parametrize("box", [None, (320, 180, 640, 360), (100, 300, 1000, 20)])
def test_a_trackers_buffers_at_720p_are_fixed_by_init_and_under_8_mb(preset, box, scene):
    tracker = Tracker(TrackerConfig.preset(preset))
    tracker.init(scene.frame(0), box or scene.truth(0))
    at_first = tracker.nbytes
    for index in range(1, 12):
        if index == 6:
            tracker.forget_position()
        tracker.update(scene.frame(index))
    assert 100_000 < at_first <= 8_000_000
    thumbnails = 2 * 49_500  # three keyframes, which are one and the same at first, and may be dropped
    assert tracker.nbytes == pytest.approx(at_first, abs=thumbnails + 32_000)  # and the last few candidates' vectors
