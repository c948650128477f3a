import contextlib
import os
import subprocess
import time
from pathlib import Path

import pytest

from edge_tld.sources.cameras.opencv import RtspCamera
from tests.programs import require
from tests.sources.reading import next_capture, next_fault, opened


@contextlib.contextmanager
def rtsp_server(port=0):
    command = [require("/usr/bin/python3"), Path(__file__).with_name("rtsp_server.py"), str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            if not (line := server.stdout.readline()) and os.environ.get("CI") != "true":
                pytest.skip("python3-gi and gir1.2-gst-rtsp-server-1.0 are not installed")
            yield int(line)
        finally:
            server.kill()


def test_an_rtsp_camera_is_read_and_found_again_after_it_restarts(caplog, capfd):
    with contextlib.ExitStack() as stack:
        with rtsp_server() as port:
            source = stack.enter_context(opened(f"rtsp://pilot:secret@127.0.0.1:{port}/live"))
            for _ in range(10):
                capture = next_capture(source)
            assert capture.frame.size == (320, 240)
            assert capture.captured <= time.monotonic()
        next_fault(source, "cannot open")
        with rtsp_server(port):
            assert next_capture(source).frame.array.max() > 200
    assert f"rtsp://***@127.0.0.1:{port}/live" in caplog.text
    assert "secret" not in caplog.text + "".join(capfd.readouterr())


def test_an_rtsp_frame_that_waited_shows_its_age_but_a_slow_clock_does_not():
    camera = RtspCamera.__new__(RtspCamera)
    for stamp in range(3600):
        now = 500 + stamp * 1.0001
        assert camera._capture_time(stamp, now) == pytest.approx(now)
    assert camera._capture_time(3600, now + 3) == pytest.approx(now + 1, abs=0.01)
