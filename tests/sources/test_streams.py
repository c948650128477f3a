import contextlib
import http.server
import itertools
import os
import socketserver
import subprocess
import threading
import time
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from tests.programs import require
from tests.sources.reading import next_capture, next_fault, opened, read_until

pytestmark = pytest.mark.slow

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
            source = stack.enter_context(opened(f" RTSP://pilot:my secret@127.0.0.1:{port}/live"))
            for _ in range(10):
                capture = next_capture(source)
            assert capture.frame.size == (320, 240)
            assert capture.captured <= time.monotonic()
        next_fault(source, "cannot open")
        with rtsp_server(port):
            assert next_capture(source).frame.array.max() > 200
    assert f"rtsp://127.0.0.1:{port}:" in caplog.text
    assert "secret" not in caplog.text + "".join(capfd.readouterr())


class TransportStream(socketserver.StreamRequestHandler):
    """H.264 in MPEG-TS, stamped at 30 frames a second and sent at the server's `pace`."""

    def handle(self):
        scene = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8), (0, 0), 1.5)
        with (
            contextlib.suppress(OSError, av.FFmpegError),
            av.open(self.wfile, "w", "mpegts", buffer_size=188) as output,
        ):
            stream = output.add_stream("libx264", 30, {"tune": "zerolatency", "g": "15", "b": "500k"})
            codec = stream.codec_context
            codec.width, codec.height, codec.thread_count = 128, 96, 1
            due = time.monotonic()
            for index in itertools.count():
                frame = av.VideoFrame.from_ndarray(np.roll(scene, index * self.server.speed, 1), format="bgr24")
                frame.pts = index
                output.mux(stream.encode(frame))
                due += 1 / 30 / self.server.pace
                time.sleep(max(due - time.monotonic(), 0))


@pytest.fixture
def transport_stream():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), TransportStream) as server:
        server.pace, server.speed, server.daemon_threads = 1.0, 1, True
        server.url = f"tcp://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_a_stream_that_falls_behind_its_timestamps_is_withheld_until_it_keeps_pace(transport_stream):
    with opened(transport_stream.url) as source:
        assert next_capture(source).frame.format == "i420"
        transport_stream.pace = 0.7
        read_until(source, lambda capture: capture and time.monotonic() - capture.captured > 0.2)
        next_fault(source, "too late")
        began = time.monotonic()
        assert read_until(source, lambda capture: capture or time.monotonic() > began + 6) is None
        transport_stream.pace = 1.0
        assert next_capture(source).after_gap


def test_a_frozen_picture_is_known_through_h264(transport_stream):
    transport_stream.speed = 0
    with opened(transport_stream.url) as source:
        next_fault(source, "not changing")
        began = time.monotonic()
        assert read_until(source, lambda capture: capture or time.monotonic() > began + 2) is None
        transport_stream.speed = 1
        assert not next_capture(source).after_gap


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
        assert cv2.absdiff(next_capture(source).frame.to_bgr(), PICTURE[::-1]).mean() < 3
        next_fault(source, "not changing")
        assert source.frame_rate is None


def test_a_recording_behind_a_url_is_not_raced_through_as_if_it_were_live(web_camera):
    with opened(f"{web_camera}/a.avi") as source:
        assert "download it" in next_fault(source)
