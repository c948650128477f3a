"""The recorder by itself, fed as the loop feeds it."""

import contextlib
import json
import os
import shutil
import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge_tld.replay.flight import Flight
from edge_tld.replay.source import FlightSource
from edge_tld.report import Attitude, Report
from edge_tld.service.video import flight_video, flights, recorder
from edge_tld.service.video.flight_writer import FlightWriter
from edge_tld.settings.config import load_config
from edge_tld.settings.video import RecordSettings
from edge_tld.sources.base import Capture
from edge_tld.tracking.frame import Frame
from tests.programs import require
from tests.service.running import wait_for

PICTURE = cv2.resize(np.random.default_rng(0).integers(40, 200, (6, 8, 3), np.uint8), (128, 96))
PADDED_YUV = cv2.cvtColor(np.pad(PICTURE, ((0, 0), (0, 64), (0, 0))), cv2.COLOR_BGR2YUV_I420)


class Feeder:
    def __init__(self, folder, live=False, flags=None, **settings):
        record = {"enabled": True, "folder": folder, "min_free_megabytes": 0, **settings}
        config = load_config(None, {"record": record, **(flags or {})})
        self.recorder = recorder.Recorder(config, SimpleNamespace(live=live, frame_rate=30.0))
        self.seq = 0

    def feed(self, count=1, frame=None, motion=None, after_gap=False, **fields):
        for _ in range(count):
            time = 1000 + self.seq / 30
            capture = Capture(frame or Frame(np.roll(PICTURE, self.seq, 1)), time, time, after_gap)
            self.recorder.add(capture, Report(1, self.seq, time, time, 0, "idle", **fields), None, motion)
            self.seq += 1

    def close(self):
        self.recorder.close()


@pytest.fixture(autouse=True)
def _no_board_encoder(monkeypatch):
    monkeypatch.setattr(recorder, "board_encoder", lambda: None)


def feeding(folder, **options):
    return contextlib.closing(Feeder(folder, **options))


def played(path):
    captures = []
    with contextlib.closing(FlightSource(Flight(path), path, None)) as source, contextlib.suppress(EOFError):
        while capture := source.read(0):
            captures.append((capture, capture.frame.to_bgr()))
    return captures


def numbers(folder):
    return sorted(
        int(path.name.split("-")[1]) for path in folder.glob("flight-*/flight.json") for path in [path.parent]
    )


@pytest.mark.parametrize(
    "frame",
    [Frame(PICTURE), Frame(PICTURE[:95, :127]), Frame(PICTURE[..., 1]), Frame.i420(PADDED_YUV, (128, 96))],
    ids=["bgr", "odd", "grey", "padded"],
)
@pytest.mark.parametrize(("lossless", "error"), [(False, 3), (True, 0)])
def test_every_kind_of_frame_comes_back_in_its_format_size_and_time(tmp_path, frame, lossless, error):
    with feeding(tmp_path, lossless=lossless) as feeder:
        feeder.feed(5, frame)
    captures = played(feeder.recorder.flight)
    assert [capture.time for capture, _ in captures] == [1000 + seq / 30 for seq in range(5)]
    assert cv2.absdiff(captures[-1][1], frame.to_bgr()).mean() <= error
    assert captures[-1][0].frame.format == frame.format


def test_thermal_video_loses_no_bit(tmp_path):
    frame = Frame(30_000 + PICTURE[:, :101, 0].astype(np.uint16))
    with feeding(tmp_path) as feeder:
        feeder.feed(2, frame)
    np.testing.assert_array_equal(played(feeder.recorder.flight)[-1][0].frame.array, frame.array)


def test_gaps_attitude_and_camera_motion_are_kept(tmp_path):
    motion = np.array([[1, 0, 2.5], [0, 1, -1]])
    with feeding(tmp_path) as feeder:
        feeder.feed(after_gap=True)
        feeder.feed(motion=motion, attitude=Attitude(1.0, -45.0, 90.0))
    (first, _), (second, _) = played(feeder.recorder.flight)
    assert (first.after_gap, first.camera_motion, second.after_gap) == (True, None, False)
    np.testing.assert_array_equal(second.camera_motion, motion)
    last_line = (feeder.recorder.flight / "frames.jsonl").read_text().splitlines()[-1]
    assert json.loads(last_line)["attitude"] == {"roll": 1, "pitch": -45, "yaw": 90}


def test_the_settings_are_kept_without_their_secrets(tmp_path):
    flags = {"source": "RTSP://admin:Secret1@cam.test/pwd=Secret2", "web": {"token": "Secret3-" * 4, "port": 8099}}
    with feeding(tmp_path, flags=flags) as feeder:
        feeder.feed()
    text = (feeder.recorder.flight / "flight.json").read_text()
    settings = json.loads(text)["settings"]
    assert (settings["source"], settings["web"], "Secret" in text) == ("rtsp://cam.test", {"port": 8099}, False)


def test_each_start_and_each_new_size_makes_a_flight(tmp_path):
    with feeding(tmp_path) as feeder:
        feeder.feed(3)
        feeder.recorder.stop()
        feeder.feed(10)
        assert (feeder.recorder.recording, feeder.recorder.seconds) == (False, 0)
        feeder.recorder.start()
        feeder.feed(2)
        feeder.recorder.start()
        feeder.feed(2)
        feeder.feed(5, Frame(PICTURE[:48]))
    assert [len(played(flight)) for flight in sorted(tmp_path.iterdir())] == [3, 4, 5]


def test_a_stalled_disk_skips_frames_and_never_holds_the_loop(tmp_path, monkeypatch):
    freed, write = threading.Event(), FlightWriter.write
    monkeypatch.setattr(FlightWriter, "write", lambda *arguments: freed.wait() and write(*arguments))
    monkeypatch.setattr(recorder, "BACKLOG_BYTES", 4 * PICTURE.nbytes)
    monkeypatch.setattr(recorder, "BACKLOG_SECONDS", 600)
    with feeding(tmp_path, live=True) as feeder:
        feeder.feed(50)
        assert feeder.recorder.health().skipped == 45
        freed.set()
        wait_for(lambda: feeder.recorder.health().sent == 5)
        feeder.feed()
        wait_for(lambda: feeder.recorder.health().sent == 6)
    capture, picture = played(feeder.recorder.flight)[-1]
    assert capture.time == 1000 + 50 / 30
    assert cv2.absdiff(picture, np.roll(PICTURE, 50, 1)).mean() < 3
    assert len(Flight(feeder.recorder.flight).reports) == 51


def old_flight(folder, number, megabytes=1):
    (flight := folder / f"flight-{number:04}-20260101-120000").mkdir()
    (flight / "flight.json").write_text('{"edge_tld_flight": 1}')
    with (flight / "video.mkv").open("wb") as video:
        video.truncate(megabytes * 10**6)
    return flight


def test_only_its_own_oldest_flights_are_deleted(tmp_path):
    renamed = old_flight(tmp_path, 1)
    renamed = renamed.rename(f"{renamed}-crash")
    (foreign := old_flight(tmp_path, 2)).joinpath("flight.json").write_text("{}")
    (annotated := old_flight(tmp_path, 3)).joinpath("notes.txt").write_text("mine")
    (tmp_path / "flight-0000-20260101-120000").symlink_to(renamed)
    oldest, *newer = (old_flight(tmp_path, number) for number in (4, 9999, 10_000))
    with feeding(tmp_path, max_megabytes=2.9) as feeder:
        feeder.feed()
    assert [(flight / "video.mkv").exists() for flight in (renamed, foreign, *newer)] == [True] * 4
    assert ([path.name for path in annotated.iterdir()], oldest.exists()) == (["notes.txt"], False)
    assert feeder.recorder.flight.name.startswith("flight-10001-")


def test_a_flight_that_another_run_is_recording_is_not_deleted(tmp_path):
    with feeding(tmp_path) as first:
        first.feed()
        wait_for(lambda: first.recorder.health().sent)
        folder = flights.FlightFolder(RecordSettings(folder=tmp_path, max_megabytes=1, min_free_megabytes=0))
        folder.new_flight()
        folder.make_room(10**7)
    assert len(played(first.recorder.flight)) == 1


@pytest.mark.parametrize(("free", "kept", "records"), [(98.5, [3, 4], True), (90, [1, 2, 3], False)])
def test_flights_are_deleted_for_free_space_only_if_that_is_enough(tmp_path, monkeypatch, free, kept, records):
    for number in (1, 2, 3):
        old_flight(tmp_path, number)

    def disk_usage(_):
        return SimpleNamespace(free=(free + 3 - len([n for n in numbers(tmp_path) if n < 4])) * 10**6)

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    with feeding(tmp_path, min_free_megabytes=100) as feeder:
        feeder.feed(3)
    assert numbers(tmp_path) == kept
    assert records or "less than 100 MB is free" in feeder.recorder.health().fault
    assert feeder.recorder.health().ended is None


@pytest.mark.slow
def test_a_long_recording_keeps_its_latest_part_within_the_cap(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SYNC_SECONDS", 0.001)
    monkeypatch.setattr(recorder, "BACKLOG_BYTES", 0)
    random = np.random.default_rng(0)
    with feeding(tmp_path, max_megabytes=1) as feeder:
        for _ in range(400):
            feeder.feed(frame=Frame(random.integers(0, 256, (96, 128, 3), np.uint8)))
    assert numbers(tmp_path)[0] > 2
    assert 0.3e6 < sum(path.stat().st_size for path in tmp_path.glob("*/*")) < 1.1e6
    assert played(feeder.recorder.flight)[-1][0].time == 1000 + 399 / 30


def test_a_folder_that_cannot_be_made_is_a_fault_of_the_recorder_alone(tmp_path):
    (tmp_path / "file").touch()
    with feeding(tmp_path / "file/flights") as feeder:
        feeder.feed(100)
    assert "file/flights has stopped: Not a directory" in feeder.recorder.health().fault


@pytest.mark.parametrize("kept", np.random.default_rng(0).uniform(0.4, 1, 5).round(3))
def test_files_that_a_power_cut_ended_anywhere_still_play(tmp_path, kept):
    with feeding(tmp_path) as feeder:
        feeder.feed(60)
    for name in ("frames.jsonl", "reports.jsonl"):
        path = feeder.recorder.flight / name
        os.truncate(path, int(path.stat().st_size * kept))
        path.write_bytes(path.read_bytes() + bytes(100))
    assert abs(len(played(feeder.recorder.flight)) - 60 * kept) < 4


def test_a_boards_encoder_is_known_by_its_device(tmp_path, monkeypatch):
    monkeypatch.setattr(flight_video, "_DEVICES", tmp_path)
    monkeypatch.setattr(flight_video, "_V4L2_NAMES", tmp_path)
    (tmp_path / "video11").mkdir()
    (tmp_path / "video11/name").write_text("pispbe-input\n")
    assert flight_video.board_encoder() is None
    (tmp_path / "video11/name").write_text("bcm2835-codec-encode\n")
    assert flight_video.board_encoder() == "pi"
    (tmp_path / "nvhost-msenc").touch()
    assert flight_video.board_encoder() == "jetson"


@pytest.mark.slow
def test_a_gstreamer_encoder_in_the_hardwares_place_gets_every_frame(tmp_path, monkeypatch):
    require("gst-launch-1.0")
    monkeypatch.setattr(recorder, "board_encoder", lambda: "x264")
    with feeding(tmp_path / "my flights") as feeder:
        feeder.feed(40)
    captures = played(feeder.recorder.flight)
    assert (Flight(feeder.recorder.flight).video.name, len(captures)) == ("video.h264", 40)
    assert cv2.absdiff(captures[-1][1], np.roll(PICTURE, 39, 1)).mean() < 3


def test_recording_goes_on_in_software_if_the_hardware_fails(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(recorder, "board_encoder", lambda: "pi")
    monkeypatch.setenv("PATH", "")
    with feeding(tmp_path) as feeder:
        wait_for(lambda: feeder.feed() or feeder.recorder.health().sent > 2)
    assert played(feeder.recorder.flight)
    assert (feeder.recorder.health().fault, "goes on in software" in caplog.text) == (None, True)
