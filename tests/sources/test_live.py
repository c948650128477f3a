import contextlib
import threading
import time

import numpy as np
import pytest

from edge_tld.sources import live
from edge_tld.sources.base import Capture, SourceError
from edge_tld.sources.freshness import Backlog, Repeats
from edge_tld.sources.names import without_secrets
from edge_tld.tracking.frame import Frame
from tests.sources.reading import next_capture, next_fault, opened, read_until, warnings


class Camera:
    """Numbers its frames in their first pixel, and does what `behaviour` says."""

    frame_rate = 200.0

    def __init__(self):
        self.behaviour = "work"
        self.number = self.opens = self.closes = 0
        self.release = threading.Event()

    def open(self):
        if self.behaviour == "missing":
            raise SourceError("not found")
        self.opens += 1
        return self

    def grab(self, slot):
        time.sleep(1 / self.frame_rate)
        if self.behaviour == "missing":
            raise OSError(19, "No such device")
        if self.behaviour == "hang":
            self.release.wait()
        if self.behaviour == "silent":
            return None
        self.number += self.behaviour != "frozen"
        pixels = slot.shaped((16, 16), np.uint16)
        pixels[:], pixels[0, 1] = self.number, 0
        captured = time.monotonic() - (self.behaviour == "late")
        return Capture(Frame(pixels), captured, captured)

    def close(self):
        self.closes += 1


@pytest.fixture
def camera():
    return Camera()


@pytest.fixture
def source(camera, monkeypatch):
    monkeypatch.setattr(live, "REOPEN_SECONDS", 0.6)
    with contextlib.closing(live.LiveSource("cam", camera.open, sensor=True)) as source:
        yield source
        camera.release.set()
    assert camera.closes == camera.opens


def wait_for_frames(camera, count):
    wanted = camera.number + count
    while camera.number < wanted:
        time.sleep(0.01)


def test_a_slow_reader_gets_the_newest_frame_and_keeps_it_unchanged(source, camera):
    buffers = set()
    for reads in range(1, 8):
        newest = camera.number
        pixels = next_capture(source).frame.array
        number = int(pixels[0, 0])
        assert number >= newest - 1
        assert source.dropped >= number - reads
        wait_for_frames(camera, 5)
        assert pixels[-1, -1] == number
        buffers.add(pixels.ctypes.data)
    assert len(buffers) <= 3


def test_frames_from_before_the_first_read_are_not_counted_as_dropped(source, camera):
    source.start()
    wait_for_frames(camera, 20)
    camera.behaviour = "silent"
    source.read(0)
    assert source.dropped <= 2


def test_a_frame_that_has_grown_old_unread_is_not_handed_over(source, camera):
    next_capture(source)
    wait_for_frames(camera, 2)
    camera.behaviour = "hang"
    time.sleep(0.6)
    assert source.read(0) is None
    assert source.fault == "cam: no frames are arriving"


def test_a_camera_that_is_missing_at_first_is_logged_once_and_then_found(source, camera, caplog):
    camera.behaviour = "missing"
    assert next_fault(source) == "cam: not found"
    time.sleep(0.9)
    camera.behaviour = "work"
    next_capture(source)
    assert source.fault is None
    assert warnings(caplog) == ["no video from cam: not found"]


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [("silent", "no frames are arriving"), ("frozen", "the picture is frozen"), ("late", "arriving too late")],
)
def test_a_camera_that_stops_giving_the_present_is_reopened(source, camera, caplog, behaviour, reason):
    next_capture(source)
    camera.behaviour = behaviour
    next_fault(source, reason)
    assert source.read(0.05) is None
    read_until(source, lambda _: camera.closes > 0)
    camera.behaviour = "work"
    next_capture(source)
    assert source.fault is None
    assert sum(reason in line for line in warnings(caplog)) == 1


def test_reopening_a_frozen_camera_does_not_make_its_picture_new(source, camera):
    next_capture(source)
    camera.behaviour = "frozen"
    next_fault(source, "frozen")
    assert read_until(source, lambda capture: capture or (camera.opens > 1 and source.dropped > 200)) is None


def test_a_camera_that_comes_and_goes_does_not_fill_the_log(source, camera, caplog):
    for _ in range(3):
        camera.behaviour = "work"
        next_capture(source)
        camera.behaviour = "missing"
        next_fault(source)
    assert warnings(caplog).count("no video from cam: No such device") == 1


def test_a_hung_driver_ends_the_run_so_that_systemd_restarts_it(source, camera, monkeypatch):
    next_capture(source)
    monkeypatch.setattr(live, "WEDGED_SECONDS", 0.2)
    camera.behaviour = "hang"
    with pytest.raises(SourceError, match="hung"):
        read_until(source, lambda _: False)


def test_a_device_that_is_not_plugged_in_is_waited_for():
    with opened("/dev/video-none") as source:
        assert next_fault(source) == "/dev/video-none: No such file or directory"


def held(arrivals):
    backlog = Backlog()
    return [arrival for arrival in arrivals if backlog.holds(arrival)]


def test_the_burst_after_a_stall_is_held_back():
    burst = [3.0, 3.001, 3.002]
    assert held([*np.arange(30) / 30, *burst, 3.03, 3.06]) == burst


@pytest.mark.parametrize("seed", range(5))
def test_jitter_and_slow_cameras_are_not_taken_for_a_backlog(seed):
    gaps = np.random.default_rng(seed).uniform(0.001, 0.3, 500)
    assert held(np.cumsum(gaps)) == []
    assert held(np.arange(20.0)) == []


def test_a_camera_that_slows_for_good_is_soon_believed():
    assert max(held([*np.arange(30) / 30, *np.arange(2.0, 60)])) < 20


def test_darkness_is_not_taken_for_a_frozen_picture():
    repeats = Repeats()
    assert not any(repeats.holds(np.full((48, 64), 16, np.uint8)) for _ in range(3))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("rtsp://admin:p@ss/word@cam.test/live", "rtsp://***@cam.test/live"),
        ("http://cam.test/video?token=secret", "http://cam.test/video?***"),
        ("gst:rtspsrc user-pw='a b' ! decodebin", "gst:rtspsrc user-pw=*** ! decodebin"),
        ("flight@dawn.mp4", "flight@dawn.mp4"),
    ],
)
def test_passwords_are_kept_out_of_logs(name, shown):
    assert without_secrets(name) == shown
