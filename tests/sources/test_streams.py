import contextlib
import http.server
import os
import subprocess
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge_tld.sources.cameras.opencv import RtspCamera
from tests.programs import require
from tests.sources.reading import next_capture, next_fault, opened

PICTURE = np.full((48, 64, 3), np.arange(0, 240, 5).reshape(48, 1, 1), np.uint8)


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


class WebCamera(http.server.BaseHTTPRequestHandler):
    """Serves MJPEG at /live, and the server's recording anywhere else."""

    def do_GET(self):
        self.send_response(200)
        if self.path != "/live":
            self.send_header("Content-Length", len(self.server.recording))
            self.end_headers()
            self.wfile.write(self.server.recording)
            return
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        jpeg = cv2.imencode(".jpg", PICTURE)[1].tobytes()
        with contextlib.suppress(OSError):
            while True:
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
                self.wfile.write(jpeg + b"\r\n")
                time.sleep(0.02)


@pytest.fixture
def web_camera(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (64, 48))
    for _ in range(5):
        writer.write(PICTURE)
    writer.release()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), WebCamera) as server:
        server.recording = (tmp_path / "a.avi").read_bytes()
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_mjpeg_stream_is_read_and_flipped(web_camera):
    with opened(f"{web_camera}/live", flip_vertical=True) as source:
        assert cv2.absdiff(next_capture(source).frame.array, PICTURE[::-1]).mean() < 3


def test_a_recording_behind_a_url_is_not_raced_through_as_if_it_were_live(web_camera):
    with opened(f"{web_camera}/a.avi") as source:
        assert "download it" in next_fault(source)
