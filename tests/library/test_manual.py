"""docs/library.md runs, and gives the code's own numbers."""

import re

import cv2
import pytest

from edge_tld import TrackerConfig, target_file
from edge_tld.tracking import frame, inputs, kernel_cache
from edge_tld.tracking.config import PRESETS
from tests.library.child import ROOT
from tests.library.footage import HEIGHT, START, WIDTH, clip, on_target

MANUAL = (ROOT / "docs/library.md").read_text()


def test_the_examples_run_in_order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    video = cv2.VideoWriter("flight.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 30, (WIDTH, HEIGHT))
    for picture in clip(20):
        video.write(picture)
    video.release()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example, names)
    assert capsys.readouterr().out.count("tracking Box(") == 19
    assert on_target(names["result"], START)
    assert names["box"] == pytest.approx(START, abs=1)


def test_every_setting_and_preset_is_listed():
    listed = {key: float(value) for key, value in re.findall(r"^\| `(\w+)` \| ([\d.]+) \|", MANUAL, re.MULTILINE)}
    assert listed == TrackerConfig().model_dump(exclude={"name"})
    assert [name for name in PRESETS if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize(
    "phrase",
    [
        f"{frame.MIN_SIDE} to {frame.MAX_SIDE} pixels",
        f"From {inputs.MIN_BOX_SIDE:g} pixels",
        f"at most {inputs.MAX_ASPECT:g} times",
        f"At least {inputs.LEAST_CONTRAST:g} grey levels",
        f"under {inputs.SHORTEST_INTERVAL * 1000:g} ms",
        f"over {target_file.MAX_BYTES >> 20} MB",
        f"`version` (now {target_file.VERSION})",
        f"{kernel_cache.KEPT_SECONDS // 86400} days are deleted, except the {kernel_cache.KEPT_DIRECTORIES} ",
    ],
)
def test_the_limits_are_the_codes(phrase):
    assert phrase in MANUAL
