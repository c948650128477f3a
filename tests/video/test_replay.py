"""Flights of the real service, replayed by the real command."""

import contextlib
import json
import re
import resource
import shutil
import subprocess
from pathlib import Path

import av
import pytest
from pymavlink import mavutil

from edge_tld.settings.config import load_config
from edge_tld.settings.video import RecordSettings
from tests.service.running import FIRST_BOX, PROGRAM, SCENE, Board, crash, edge_tld, wait_for

pytestmark = pytest.mark.slow


def recording_to(folder, more=""):
    (folder / "record.toml").write_text(
        f"{more}\n[record]\nenabled = true\nfolder = '{folder}'\nmin_free_megabytes = 0"
    )
    return "--config", folder / "record.toml"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def flown(flight):
    return {report["time"]: report for report in lines((flight / "reports.jsonl").read_text())}


def agreement(flight, replayed):
    reports = flown(flight)
    return sum(reports[report["time"]]["state"] == report["state"] for report in replayed) / len(replayed)


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    """The demo scene, selected late, corrected, lost under the trees, found again and stopped."""
    folder = tmp_path_factory.mktemp("flights")
    with contextlib.closing(Board()) as board:
        service, receiver = board.start(*recording_to(folder)), board.receiver
        start = receiver.reports[0]["time"]
        seen = receiver.upcoming(8)[2]
        box = SCENE.truth(round((seen["time"] - start) * SCENE.frame_rate))
        receiver.send({"command": "select", "box": list(box), "time": seen["time"]})
        tracked = receiver.next("tracking")
        receiver.send({"command": "correct", "box": tracked["box"], "time": tracked["time"]})
        receiver.next("lost")
        receiver.next("tracking")
        receiver.upcoming(30)
        assert board.status()["recording"]
        receiver.send({"command": "stop"})
        receiver.next("idle")
        receiver.upcoming(3)
        service.terminate()
        assert service.wait() == 0
    return next(folder.glob("flight-*"))


def test_a_replay_gives_the_flights_states_at_the_flights_times(flight):
    assert [line["command"] for line in lines((flight / "commands.jsonl").read_text())] == ["select", "correct", "stop"]
    done = edge_tld("replay", flight)
    assert done.returncode == 0, done.stderr
    replayed = lines(done.stdout)
    assert (replayed[0]["state"], replayed[-1]["state"], "refused" in done.stderr) == ("idle", "idle", False)
    assert agreement(flight, replayed) > 0.9
    first = next(report for report in replayed if report["box"])
    assert first["time"] == next(time for time, report in flown(flight).items() if report["box"])
    assert re.search(r"^lost at [\d.]+ s for [\d.]+ s \([a-z].*\): returned at [\d.]+ s$", done.stderr, re.MULTILINE)


def test_other_settings_apply_but_their_outputs_and_steering_do_not(flight, tmp_path):
    (tmp_path / "other.toml").write_text(
        f"outputs = ['{tmp_path}/flight.jsonl', 'udp://127.0.0.1:9?format=mavlink']\n[lens]\nhorizontal_fov = 60\n"
        "[selection]\ngive_up_seconds = 0.2\n[gimbal]\nenabled = true\n[record]\nenabled = true\nfolder = 'again'"
    )
    done = edge_tld("replay", flight, "--config", "other.toml", "--output", "a.jsonl", cwd=tmp_path)
    assert (done.returncode, done.stdout, "): dropped at" in done.stderr) == (0, "", True), done.stderr
    assert re.search(r"^in flight, lost at .*: returned", done.stderr, re.MULTILINE)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "other.toml"]
    refused = edge_tld("replay", flight, "--output", "udp://127.0.0.1:9?format=mavlink")
    assert (refused.returncode, "MAVLink" in refused.stderr) == (2, True)


def test_the_page_and_the_rendered_video_work_in_a_browser(flight, tmp_path, browser):
    renamed = shutil.copytree(flight, tmp_path / "<b>crash")
    done = edge_tld("replay", renamed, "--output", "report", "--render", "a.mp4", cwd=tmp_path)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    (path,) = (tmp_path / "report").iterdir()
    with browser.new_context() as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.inner_text("h1") == "Replay of <b>crash"
        assert page.locator("section").count() == done.stderr.count("lost at") > 0
        assert page.eval_on_selector_all("#loss-1 img", "all => all.map(one => one.naturalWidth)") == [640, 640]
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        page.goto((tmp_path / "a.mp4").as_uri())
        page.wait_for_function("document.querySelector('video').currentTime > 0.2")
        assert page.evaluate("document.querySelector('video').videoWidth") == 640
    with av.open(str(tmp_path / "a.mp4")) as video:
        assert (video.streams.video[0].codec_context.name, video.streams.video[0].frames) == (
            "h264",
            len(lines(done.stdout)),
        )


def test_a_killed_run_loses_under_2_s_and_replays_from_its_saved_target(board):
    first = board.start("--box", FIRST_BOX)
    board.receiver.upcoming(10)
    assert board.command("save", "truck").returncode == 0
    first.terminate()
    first.wait()
    service = board.start(*recording_to(board.folder), "--target", "truck")
    board.receiver.next("tracking")
    board.receiver.upcoming(75)
    crash(service)
    shutil.rmtree(board.folder / "state")
    done = edge_tld("replay", next(board.folder.glob("flight-*")))
    assert done.returncode == 0, done.stderr
    replayed = lines(done.stdout)
    assert board.receiver.of_run(service.run)[-1]["time"] - replayed[-1]["time"] < 2
    assert any(report["state"] == "tracking" for report in replayed)


def test_a_recording_that_begins_in_mid_track_replays_from_that_target(board):
    autopilot = mavutil.mavlink_connection("udpin:127.0.0.1:0", source_system=1, source_component=1)
    with contextlib.closing(autopilot):
        link = f"udp://127.0.0.1:{autopilot.port.getsockname()[1]}?format=mavlink"
        service = board.start(*recording_to(board.folder), "--box", FIRST_BOX, "--output", link)
        camera = autopilot.recv_match(type="HEARTBEAT", blocking=True, timeout=60)
        for command in (mavutil.mavlink.MAV_CMD_VIDEO_STOP_CAPTURE, mavutil.mavlink.MAV_CMD_VIDEO_START_CAPTURE):
            autopilot.mav.command_long_send(camera.get_srcSystem(), camera.get_srcComponent(), command, *[0] * 8)
            assert autopilot.recv_match(type="COMMAND_ACK", blocking=True, timeout=60).result == 0
        board.receiver.upcoming(40)
        service.terminate()
        service.wait()
    _, second = sorted(board.folder.glob("flight-*"))
    replays = []
    for options in ((), ("--preset", "lean")):
        done = edge_tld("replay", second, *options)
        assert agreement(second, lines(done.stdout)) > 0.8, done.stderr
        replays.append([report["box"] for report in lines(done.stdout)])
    assert replays[0] != replays[1]


def test_a_full_disk_stops_only_the_recording(board):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    command = [*PROGRAM, "run", "--source=demo", f"--output={board.receiver.link}", *recording_to(board.folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=limit) as service:
        try:
            assert "File too large" in next(line for line in service.stderr if "has stopped" in line)
            wait_for(lambda: board.receiver.upcoming(30))
        finally:
            service.terminate()
    assert service.returncode == 0
    assert lines(edge_tld("replay", next(board.folder.glob("flight-*"))).stdout)


def test_what_is_no_flight_is_refused_with_the_reason(flight, tmp_path):
    damaged = shutil.copytree(flight, tmp_path / "damaged")
    (damaged / "commands.jsonl").write_text('{"seq": 0, "command": "load", "name": "../x.npz"}\n{}\n')
    for path, reason in [(flight.parent, f"such as {flight}"), (damaged, "commands.jsonl: line 1 is damaged")]:
        done = edge_tld("replay", path)
        assert (done.returncode, reason in done.stderr) == (2, True), done.stderr


def test_the_manuals_example_turns_recording_on(tmp_path):

    manual = (Path(__file__).parents[2] / "docs/recorder.md").read_text()
    (tmp_path / "a.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert load_config(tmp_path / "a.toml").record == RecordSettings(enabled=True)
