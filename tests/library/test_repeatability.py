import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edge_tld import Tracker, TrackerConfig
from edge_tld.tracking.config import PRESETS
from tests.library.child import python
from tests.library.footage import START, eventful_clip, track


def run_every_preset():
    return [track(Tracker(TrackerConfig.preset(name)), eventful_clip()) for name in PRESETS]


@pytest.mark.slow
def test_two_trackers_interleaved_equal_their_solo_runs(any_config):
    clips, trackers = [eventful_clip(1), eventful_clip(-1)], [Tracker(any_config), Tracker(any_config)]
    results = [[tracker.init(frames[0], START)] for tracker, frames in zip(trackers, clips, strict=True)]
    for step in range(1, len(clips[0])):
        for which in (0, 1):
            results[which].append(trackers[which].update(clips[which][step]))
    assert results == [track(Tracker(any_config), frames) for frames in clips]
    assert results[0] != results[1]


@pytest.mark.slow
def test_four_trackers_on_four_threads_equal_their_solo_runs(any_config):
    clips, together = [eventful_clip(dy) for dy in (-1, 0, 1, 2)], threading.Barrier(4, timeout=600)

    def in_step(frames):
        for frame in frames:
            together.wait()
            yield frame

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda frames: track(Tracker(any_config), in_step(frames)), clips))
    assert results == [track(Tracker(any_config), frames) for frames in clips]


@pytest.mark.slow
def test_a_new_process_gives_the_same_results():
    here = run_every_preset()
    assert python("-c", f"from {__name__} import *; print(run_every_preset())", PYTHONHASHSEED=1) == str(here)


def test_the_global_generators_are_untouched(any_config):
    def states():
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    tracker, before = Tracker(any_config), states()
    track(tracker, eventful_clip())
    assert states() == before
