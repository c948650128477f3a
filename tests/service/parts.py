"""Parts for running the loop in the test's own process."""

import time

from edge_tld import Frame
from edge_tld.links.base import LinkHealth
from edge_tld.report import Report
from edge_tld.sources.base import Capture
from tests.service.running import SCENE


def capture(index, start=0.0):
    seconds = start + index / SCENE.frame_rate
    return Capture(Frame(SCENE.frame(index)), seconds, seconds)


def report_of(capture):
    return Report(run=1, seq=0, time=capture.time, captured=capture.captured, target=0, state="idle")


class ScriptedSource:
    """Plays what a generator yields: a capture, or None for a read that times out."""

    frame_count = frame_rate = fault = None
    dropped = 0

    def __init__(self, script, live=False):
        self.live = live
        self._script = iter(script)

    def read(self, timeout):
        capture = next(self._script, EOFError)
        if capture is EOFError:
            raise EOFError
        if capture is None:
            time.sleep(timeout)
        return capture


class RecordingLink:
    def __init__(self):
        self.reports = []

    def send(self, report):
        self.reports.append(report)

    def health(self):
        return LinkHealth("recording", None, len(self.reports), 0)

    @property
    def states(self):
        return [report.state for report in self.reports]
