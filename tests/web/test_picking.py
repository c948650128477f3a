"""`edge-tld run --pick`, through the real command and a real browser."""

import contextlib
import json
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from edge_tld import Box, TrackerConfig
from edge_tld.report import Report
from edge_tld.service.warm_up import fill_cache
from edge_tld.service.web import picking
from edge_tld.settings.config import Config
from tests.service.running import PROGRAM, ROOT, SCENE, edge_tld, wait_for
from tests.web.browser import LAPTOP, Fingers, at, expect_message, expect_state
from tests.web.rig import PATIENCE, ask, picture, receive

pytestmark = pytest.mark.slow
FRAMES, BLANK = 150, 5


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    fill_cache(TrackerConfig())
    path = tmp_path_factory.mktemp("pick") / "flight.mp4"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), SCENE.frame_rate, SCENE.size)
    for index in range(FRAMES):
        video.write(SCENE.frame(index) if index >= BLANK else np.zeros_like(SCENE.frame(0)))
    video.release()
    return path


@pytest.fixture
def run(flight, tmp_path, monkeypatch):
    """The waiting command, with the `url` and `token` that it printed, and the link that it `opened`."""
    opener, log = tmp_path / "open.py", tmp_path / "log"
    opener.write_text(f"import sys\nprint('chatter')\nopen({str(tmp_path / 'opened')!r}, 'w').write(sys.argv[1])")
    monkeypatch.setenv("BROWSER", f"{sys.executable} {opener} %s")
    command = [*PROGRAM, "run", "--source", flight, "--pick", "--render", tmp_path / "out.mp4"]
    with log.open("w") as errors, (tmp_path / "reports").open("w") as reports:
        process = subprocess.Popen(command, cwd=ROOT, stdout=reports, stderr=errors)

    def link():
        assert process.poll() is None, log.read_text()
        return re.search(r"(http://\S+)#token=(\w+)", log.read_text())

    with process:
        try:
            process.url, process.token = wait_for(link, "the link").groups()
            process.opened = wait_for(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def viewer(run, token):
    with connect(f"{run.url.replace('http', 'ws')}live", proxy=None, open_timeout=PATIENCE) as connection:
        connection.send(json.dumps({"token": token}))
        yield connection


def tracks(text):
    return [[json.loads(line)[key] for key in ("time", "state", "box")] for line in text.splitlines()]


def printed_flags(folder):
    return re.search(r"--start .*", (folder / "log").read_text())[0]


def test_scrub_tap_and_watch_to_the_end_and_the_flags_repeat_it(run, visit, flight, tmp_path):
    page = visit(run.url, {**LAPTOP, "has_touch": True}, run.opened.partition("#token=")[2])
    expect_state(page, "Paused")
    Fingers(page).tap(at(page, 0.5, 0.5))
    expect_message(page, "Refused")
    page.reload()  # the link that was opened worked only once
    expect_state(page, "Paused")

    for seconds, clock in (("4", "0:04.00"), ("1.49", "0:01.50")):
        page.fill("#position", seconds)
        expect(page.locator("#clock")).to_have_text(clock)
    for button, clock in (("#later", "0:01.53"), ("#earlier", "0:01.50"), ("#earlier", "0:01.47")):
        page.tap(button)
        expect(page.locator("#clock")).to_have_text(clock)
    x, y = SCENE.truth(44).centre
    Fingers(page).tap(at(page, x / SCENE.size[0], y / SCENE.size[1]))
    expect_state(page, "Tracking")
    expect(page.locator("#box")).to_be_visible()
    expect_state(page, "Ended")
    assert run.wait(PATIENCE) == 0

    reports = tracks((tmp_path / "reports").read_text())
    assert [time for time, _, _ in reports] == pytest.approx(np.arange(44, FRAMES) / SCENE.frame_rate, abs=1e-3)
    assert (
        np.mean(
            [
                box is not None and Box(*box).overlap(SCENE.truth(44 + index)) > 0.3
                for index, (_, _, box) in enumerate(reports)
            ]
        )
        > 0.8
    )
    assert cv2.VideoCapture(str(tmp_path / "out.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(reports)
    flags = printed_flags(tmp_path)
    expect(page.locator("#flags")).to_have_text(flags)
    assert tracks(edge_tld("run", "--source", flight, *flags.split()).stdout) == reports


def test_a_drawn_box_is_repeated_too_and_the_run_ends_with_nobody_watching(run, flight, tmp_path):
    with viewer(run, run.token) as connection:
        assert picture(connection, at=1e6)[0]["time"] == pytest.approx((FRAMES - 1) / SCENE.frame_rate)
        assert "choose a target" in ask(connection, "stop")["error"]
        shown = picture(connection, at=1)[0]["time"]
        assert "error" not in ask(connection, "select", box=SCENE.truth(30).scaled(1.2), fit=True, time=shown)
    assert run.wait(PATIENCE) == 0
    flags = printed_flags(tmp_path)
    assert flags.startswith("--start 1 --box ")
    reports = tracks((tmp_path / "reports").read_text())
    assert len(reports) == FRAMES - 30
    assert tracks(edge_tld("run", "--source", flight, *flags.split()).stdout) == reports


def test_a_damaged_moment_says_so_and_the_rest_can_still_be_seen(tmp_path, visit):
    cv2.imwrite(str(tmp_path / "0.png"), SCENE.frame(0))
    (tmp_path / "1.png").write_bytes((tmp_path / "0.png").read_bytes()[:100])
    with contextlib.closing(picking.Picker(Config(source=str(tmp_path)))) as picker:
        url, token = wait_for(lambda: picker.links)[0].split("#token=")
        page = visit(url, token=token)
        expect(page.locator("#stage")).to_contain_class("live")
        page.tap("#later")
        expect(page.locator("#cover")).to_contain_text("damaged")
        page.tap("#earlier")
        expect(page.locator("#stage")).to_contain_class("live")


def test_it_plays_at_the_recordings_pace_only_until_somebody_hurries_it(flight, visit, monkeypatch):
    pauses = []
    monkeypatch.setattr(picking, "time", SimpleNamespace(monotonic=lambda: 100 + sum(pauses), sleep=pauses.append))
    with contextlib.closing(picking.Picker(Config(source=str(flight)))) as picker:

        def play(*moments):
            pauses.clear()
            for moment in moments:
                picker.show(None, Report(run=1, seq=0, time=moment, captured=0, target=1, state="lost"))
            return pauses

        assert play(0, 0.1) == []
        url, token = wait_for(lambda: picker.links)[0].split("#token=")
        page = visit(url, token=token)
        wait_for(lambda: picker.watched)
        assert play(1, 1.1, 1.3, 60, 60.1) == pytest.approx([0, 0.1, 0.2, 0, 0.1])  # a gap is not sat through
        expect_state(page, "Paused")
        page.dispatch_event("#hurry", "click")
        wait_for(lambda: play(61, 61.1) == [])


def test_the_link_on_the_browsers_command_line_works_once_and_giving_up_writes_nothing(run, tmp_path):
    once = run.opened.partition("#token=")[2]
    with viewer(run, once) as first:
        assert receive(first, "admitted") == run.token != once
    with viewer(run, once) as second, pytest.raises(ConnectionClosed, match="wrong token"):
        second.recv(PATIENCE)
    run.send_signal(signal.SIGINT)
    run.wait(PATIENCE)
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert not (tmp_path / "reports").read_text()
    assert not (tmp_path / "out.mp4").exists()
