"""Reports to send, and a way to wait for what becomes of them."""

import time

from hypothesis import settings

from edge_tld.report import Report
from edge_tld.tracking.box import Box

BOX = Box(311.5, 204.0, 48.0, 31.0)
FRAME_SIZE = (640, 480)
DEADLINE = 20.0

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def report(seq=0, state="tracking", *, at=None, box=BOX, target=1, **changes):
    at = time.monotonic() if at is None else at
    fields = {
        "run": 48213,
        "seq": seq,
        "time": at,
        "captured": at,
        "target": target,
        "state": state,
        "confidence": 0.83 if state == "tracking" else 0.0,
        "box": box if state == "tracking" else None,
        "predicted": box if state == "coasting" else None,
        "frame_size": FRAME_SIZE,
    }
    return Report(**fields | changes)


def wait_for(condition, timeout=DEADLINE):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return value
