import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_tld.profiling import text
from edge_tld.profiling.figures import summarise
from edge_tld.profiling.plan import ROW, Samples, plan
from edge_tld.service.health import Health, Throttling
from edge_tld.settings.config import Config

(TRIAL,) = plan(Config(source="demo"), (), (), 30, 15)
SILENT_BOARD = [Health(130.0, 2.0, None, None)]


def figures(tracking_ms, searching_ms, readings=SILENT_BOARD, trial=TRIAL, camera_fps=None, cpu_share=1.0):
    """Of frames that take these times: a tenth sending, half following, and the rest in no stage."""
    seconds = np.array([*tracking_ms, *searching_ms]) / 1000
    rows = np.zeros(len(seconds), ROW)
    rows["searching"][len(tracking_ms) :] = 1
    rows["tracker"], rows["send"], rows["follow"], rows["latency"] = np.outer([0.9, 0.1, 0.5, 1.1], seconds)
    cpu_seconds = cpu_share * seconds.sum().item()
    samples = Samples(rows, (640, 480), "i420", 0.002, 2**20, camera_fps, 0, len(rows) / 30, cpu_seconds)
    return summarise(trial, samples, readings, 1.2, None)


def test_the_two_states_are_kept_apart():
    trial = figures([2] * 270 + [10] * 30, [20] * 150)
    tracking, searching = trial["tracking"], trial["searching"]
    assert (tracking["frames"], searching["frames"], trial["fps"], trial["holds"]) == (300, 150, 30, True)
    assert tracking["work_ms"] == {"mean": 2.8, "p50": 2, "p99": 10, "worst": 10}
    assert tracking["possible_fps"] == {"mean": 357, "worst_second": 100}
    stages = {name: ms for name, ms in searching["stage_ms"].items() if ms}
    assert stages == {"follow": 10, "other": 8, "send": 2}
    assert [step for step in tracking["latency_histogram"] if step[1]] == [[2, 270], [10, 30]]
    assert trial["cpu_percent"] == 25.6
    assert text.conclusion([trial]) == "Holds 30 FPS: edge at 640x480."


@pytest.mark.parametrize(
    ("tracking_ms", "searching_ms", "camera_fps", "shortfall"),
    [
        ([1] * 3000 + [40] * 30, [1] * 30, None, "its worst second of tracking allows 25 FPS"),
        ([1] * 300, [50] * 30, None, "its worst second of searching allows 20 FPS"),
        (([1] * 29 + [40]) * 10, [1] * 30, None, "over 1% of frames are late while tracking"),
        ([1] * 300, [1] * 30, 15.0, "the camera gives 15.0 FPS"),
        ([], [1] * 30, None, "no frame was measured while tracking"),
        ([1] * 299 + [40], [1] * 30, 29.6, None),
    ],
)
def test_a_good_mean_is_not_enough_to_hold_a_rate(tracking_ms, searching_ms, camera_fps, shortfall):
    trial = figures(tracking_ms, searching_ms, camera_fps=camera_fps)
    assert (trial["holds"], trial["shortfall"]) == (shortfall is None, shortfall)


def test_heat_throttling_and_a_busy_machine_are_reported():
    since_boot = ("under-voltage",)
    readings = [
        Health(131, 2, 61.0, Throttling((), since_boot)),
        Health(133, 2, 84.2, Throttling(("throttled",), since_boot)),
        Health(132, 2, 80.0, Throttling((), since_boot)),
    ]
    trial = figures([1], [1], readings, cpu_share=0.5)
    assert (trial["memory_mb"], trial["throttling"]) == (133, ["throttled"])
    assert "61 C at first, 84 C at most" in text.details(trial)
    assert "held back (throttled)" in text.conclusion([trial])
    assert "other programs" in text.conclusion([trial])


def test_a_streams_password_is_left_out():
    trial = figures([1], [1], trial=dataclasses.replace(TRIAL, source="rtsp://pilot:hunter2@127.0.0.1/live"))
    assert "hunter2" not in json.dumps(trial) + text.details(trial)


TIMES = st.lists(st.floats(0.02, 5000), max_size=40)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.tuples(TIMES, TIMES).filter(any))
def test_any_times_fit_a_plain_terminal_and_the_histogram_loses_none(times):
    trial = figures(*times)
    shown = "\n".join([text.details(trial), text.SWEEP_HEADING, text.sweep_row(trial), text.conclusion([trial])])
    assert shown.isascii()
    assert max(map(len, shown.splitlines())) < 80
    for name, own in zip(("tracking", "searching"), times, strict=True):
        assert sum(count for _, count in (trial[name] or {}).get("latency_histogram", ())) == len(own)
    json.dumps(trial, allow_nan=False)
