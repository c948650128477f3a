"""The running service under faults: it recovers by itself, and never says `tracking` with an old box."""

import os
import select
import shutil
import signal
import time

import cv2
import psutil
import pytest

from edge_tld.tracking.box import Box
from edge_tld.tracking.kernel_cache import cache_directory
from tests.programs import require
from tests.service.running import FIRST_BOX, SCENE, crash, wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _no_old_boxes(board):
    yield
    assert all(report["age_ms"] <= 500 for report in board.receiver.reports if report["state"] == "tracking")
    assert "Traceback" not in board.log


def test_after_a_crash_the_target_is_found_again_and_a_stopped_one_is_not(board):
    board.as_under_systemd()
    first = board.start("--box", FIRST_BOX)
    board.receiver.next("tracking")
    board.wait_for_checkpoint()
    crash(first)

    second = board.start("--box", FIRST_BOX)
    board.receiver.next("tracking")
    reports = board.receiver.of_run(second.run)
    found = next(report for report in reports if report["state"] == "tracking")
    assert reports[0]["state"] == "lost"
    assert Box(*found["box"]).overlap(SCENE.truth(round(30 * (found["time"] - reports[0]["time"])))) > 0.5
    assert board.command("stop").returncode == 0
    crash(second)

    third = board.start("--box", FIRST_BOX)
    board.receiver.upcoming(10)
    assert {report["state"] for report in board.receiver.of_run(third.run)} == {"idle"}


def test_killed_while_writing_a_checkpoint_it_resumes_from_the_one_before(board):
    first = board.start("--box", FIRST_BOX)
    board.receiver.next("tracking")
    board.wait_for_checkpoint()
    settled, deadline = set(board.runtime.glob("[!.]*")), time.monotonic() + 60
    while set(board.runtime.iterdir()) == settled:
        assert time.monotonic() < deadline
    crash(first)

    second = board.start("--box", FIRST_BOX)
    assert board.receiver.of_run(second.run)[0]["state"] == "lost"
    assert set(board.runtime.iterdir()) == settled
    board.receiver.next("tracking")


def test_a_warm_start_loads_no_compiler_and_nothing_optional(board):
    board.env["PYTHONPROFILEIMPORTTIME"] = "1"
    board.start("--box", FIRST_BOX)
    imported = {line.rpartition("|")[2].strip() for line in board.log.splitlines()}
    assert "edge_tld.tracker" in imported
    assert not imported & {"numba", "av", "pymavlink", "websockets", "tqdm"}


def test_an_emptied_cache_file_is_compiled_again(board):
    copy = shutil.copytree(cache_directory(), board.folder / "cache" / cache_directory().name)
    code = next(copy.glob("*.peaks.find_peak-*.o"))
    os.truncate(code, 0)
    board.env["EDGE_TLD_CACHE_DIR"] = str(copy.parent)
    board.start("--box", FIRST_BOX)
    board.receiver.next("tracking")
    assert code.stat().st_size > 0


def test_a_hung_camera_is_reported_reopened_and_searched(board):
    require("gst-launch-1.0")
    for index in range(2):
        cv2.imwrite(str(board.folder / f"{index}.png"), SCENE.frame(index))
    pipeline = f"gst:multifilesrc location={board.folder}/%d.png loop=true caps=image/png,framerate=30/1 ! pngdec"
    pipeline += " ! identity sync=true"
    service = board.start("--box", FIRST_BOX, source=pipeline)
    board.receiver.next("tracking")
    board.receiver.upcoming(10)
    (camera,) = psutil.Process(service.pid).children()
    camera.suspend()
    board.receiver.next("no-video")
    found = board.receiver.next("tracking")
    assert not camera.is_running()
    assert Box(*found["box"]).overlap(SCENE.truth(0)) > 0.5
    assert found["target"] == 1


def test_a_process_that_was_starved_of_time_drops_frames_and_goes_on(board):
    service = board.start("--box", FIRST_BOX)
    board.receiver.next("tracking")
    service.send_signal(signal.SIGSTOP)
    time.sleep(1.2)
    resumed = time.monotonic()
    service.send_signal(signal.SIGCONT)
    wait_for(lambda: any(r["state"] == "tracking" and r["time"] > resumed for r in board.receiver.reports))
    assert board.status()["dropped"] >= 30


def test_a_serial_port_that_is_pulled_is_taken_up_again(board):
    port = board.folder / "serial"

    def plug_in_and_read_a_line():
        ours, theirs = os.openpty()
        port.symlink_to(os.ttyname(theirs))
        assert select.select([ours], [], [], 60)[0]
        assert os.read(ours, 1) == b"$"
        port.unlink()
        os.close(theirs)
        os.close(ours)

    board.start("--box", FIRST_BOX, "--output", f"serial://{port}")
    plug_in_and_read_a_line()
    wait_for(lambda: board.status()["links"][1]["fault"])
    board.receiver.next("tracking")
    plug_in_and_read_a_line()


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux")
def test_a_full_disk_stops_only_the_files_and_a_stop_is_still_remembered(board):
    board.as_under_systemd()
    arguments = ("--box", FIRST_BOX, "--output", board.folder / "reports.jsonl")
    service = board.start(*arguments)
    board.receiver.next("tracking")
    board.wait_for_checkpoint()
    assert board.command("save").returncode == 0
    saved = board.folder / "state/targets/target.npz"
    before = saved.read_bytes()

    psutil.Process(service.pid).rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
    wait_for(lambda: board.status()["links"][1]["fault"])
    refused = board.command("save")
    assert (refused.returncode, "cannot write" in refused.stderr) == (1, True)
    assert (list(saved.parent.iterdir()), saved.read_bytes()) == ([saved], before)
    board.receiver.next("tracking")
    assert board.command("stop").returncode == 0
    crash(service)
    assert board.receiver.of_run(board.start(*arguments).run)[0]["state"] == "idle"
