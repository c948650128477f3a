import re
import time

import pytest

from edge_tld import Box
from tests.service.running import ROOT, SCENE, wait_for


@pytest.mark.slow
def test_the_detector_loop_hands_over_boxes_that_are_already_old(board, capsys):
    _, example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/programs.md").read_text(), re.DOTALL)
    board.start()
    reports = board.receiver.reports

    def truth(report):
        return SCENE.truth(round(30 * (report["time"] - reports[0]["time"])))

    def detections():
        for _ in range(3):
            seen = reports[-1]
            wait_for(lambda seen=seen: time.monotonic() > seen["time"] + 0.3)
            yield truth(seen), seen["time"]
            board.receiver.upcoming(2)

    exec(example.replace("/run/edge-tld", str(board.runtime)), {"detections": detections})
    assert capsys.readouterr().out.splitlines() == ["select done", "correct done", "correct done"]
    last = reports[-1]
    assert (last["target"], Box(*last["box"]).overlap(truth(last)) > 0.6) == (1, True)
