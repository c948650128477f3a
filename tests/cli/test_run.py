"""`edge-tld run` on recordings."""

import csv
import json
import os
import resource
import subprocess

import cv2
import numpy as np
import pytest

from edge_tld import Tracker
from edge_tld.drawing import COLOURS
from edge_tld.service import runner
from edge_tld.settings.config import ConfigError, load_config
from edge_tld.tracking.box import Box
from tests.service.running import FIRST_BOX, PROGRAM, ROOT, SCENE, edge_tld, wait_for

pytestmark = pytest.mark.slow

FRAMES = 40


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "flight.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, SCENE.size)
    for index in range(FRAMES):
        writer.write(SCENE.frame(index))
    writer.release()
    return path


def test_a_video_goes_to_every_output_at_once(board, video, tmp_path):
    outputs = [word for link in ("-", "a.jsonl", "a.csv", board.receiver.link) for word in ("--output", link)]
    done = edge_tld("run", "--source", video, "--box", FIRST_BOX, *outputs, "--render", "a.mp4", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert f"{FRAMES} frames" in done.stderr
    printed = [json.loads(line) for line in done.stdout.splitlines()]
    assert [report["seq"] for report in printed] == list(range(FRAMES))
    assert all(Box(*report["box"]).overlap(SCENE.truth(report["seq"])) > 0.6 for report in printed)

    wait_for(lambda: len(board.receiver.reports) == FRAMES)
    logged = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert [r["box"] for r in printed] == [r["box"] for r in logged] == [r["box"] for r in board.receiver.reports]
    assert [row["state"] for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())] == [
        "tracking"
    ] * FRAMES

    rendered = cv2.VideoCapture(str(tmp_path / "a.mp4"))
    assert (rendered.get(cv2.CAP_PROP_FRAME_COUNT), rendered.get(cv2.CAP_PROP_FPS)) == (FRAMES, 30)
    x, y, w, _ = map(round, printed[0]["box"])
    edge = rendered.read()[1][y - 1 : y + 1, x + 5 : x + w - 5].mean(axis=1)
    assert np.linalg.norm(edge - COLOURS["tracking"], axis=1).min() < 70


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--render", "{video}"], "already holds data"),
        (["--render", "link.avi"], "already holds data"),
        (["--output", "notes.csv"], "already holds data"),
        (["--output", "link.jsonl"], "already holds data"),
        (["--render", "out.gif"], "must end in .mp4"),
        (["--render", "nowhere/out.mp4"], "no folder nowhere"),
        (["--box", "900,900,40,40"], "outside"),
        (["--box", "1,2,3"], "--box: '1,2,3' is not a box"),
        (["--source", "missing.mp4"], "missing.mp4"),
        ([], "--pick, or give --point X,Y"),
        (["--point", "900,10"], "point: the point (900, 10) lies outside"),
        (["--point", "10,10", "--box", FIRST_BOX], "keep one"),
        (["--point", "10,10", "--start", "60"], "cannot start at 60 s"),
        (["--pick", "--point", "10,10"], "leave out"),
        (["--pick", "--source", "demo"], "--pick needs"),
        (["--target", "pad"], "no saved target"),
        (["--target", "./notes.csv"], "notes.csv"),
        (["--config", "notes.csv"], "not valid TOML"),
    ],
)
def test_bad_usage_exits_2_with_its_cause_and_loses_nothing(board, video, tmp_path, arguments, message):
    (tmp_path / "notes.csv").write_text("my,notes\n")
    for name in ("link.avi", "link.jsonl"):
        (tmp_path / name).symlink_to(video)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    source = [] if "--source" in arguments else ["--source", video]
    done = edge_tld("run", *source, *(word.format(video=video) for word in arguments), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_refused_box_leaves_nothing_in_the_way_of_a_second_try(board, video, tmp_path):
    command = ("run", "--source", video, "--output", "a.csv", "--output", "a.jsonl", "--render", "a.mp4", "--box")
    assert edge_tld(*command, "900,900,40,40", cwd=tmp_path).returncode == 2
    assert edge_tld(*command, FIRST_BOX, cwd=tmp_path).returncode == 0


def test_a_closed_pipe_ends_even_an_endless_run_quietly(board):
    command = [*PROGRAM, "run", "--source", "demo", "--box", FIRST_BOX]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert json.loads(process.stdout.readline())["seq"] == 0
        process.stdout.close()
        assert process.wait(60) == 0
        assert [line for line in process.stderr if "selected" not in line] == []


@pytest.mark.parametrize("output", [("--output", "a.jsonl"), ("--render", "a.mp4"), ("--render", "a.avi")])
def test_a_full_disk_fails_the_run_but_not_the_other_outputs(board, video, tmp_path, output):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    arguments = ("run", "--source", video, "--box", FIRST_BOX, "--output", "-", *output)
    done = edge_tld(*arguments, cwd=tmp_path, preexec_fn=fill_the_disk, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, len(done.stdout.splitlines())) == (1, FRAMES)
    assert f"{output[1]} is incomplete" in done.stderr


def test_a_truncated_video_gives_its_frames_and_then_fails(board, video, tmp_path):
    (cut := tmp_path / "cut.avi").write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    done = edge_tld("run", "--source", cut, "--box", FIRST_BOX)
    frames = len(done.stdout.splitlines())
    assert done.returncode == 1
    assert done.stderr.endswith(f"cut.avi is cut short: it ends after {frames} frames\n")
    assert FRAMES // 3 < done.stdout.count('"tracking"') == frames < FRAMES


def test_a_truncated_video_is_no_crash_for_the_next_run_to_resume(board, video, tmp_path):
    (cut := tmp_path / "cut.avi").write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    for _ in range(2):
        done = edge_tld("run", "--source", cut, "--box", FIRST_BOX, "--realtime")
        assert (done.returncode, "selected" in done.stderr, "crashed" in done.stderr) == (1, True, False)


def test_a_terminal_gets_a_progress_bar(board, tmp_path):
    cv2.imwrite(str(tmp_path / "0.png"), SCENE.frame(0))
    for index in range(1, 3000):
        (tmp_path / f"{index}.png").symlink_to("0.png")
    ours, terminal = os.openpty()
    command = [*PROGRAM, "run", "--source", tmp_path, "--box", FIRST_BOX]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"/3000" not in shown:
            shown += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    assert process.returncode == 0


def test_a_point_at_a_later_start_keeps_the_recordings_time(video):
    x, y = SCENE.truth(15).centre
    done = edge_tld("run", "--source", video, "--start", "0.5", "--point", f"{x},{y}")
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert [report["time"] for report in reports] == pytest.approx([n / 30 for n in range(15, FRAMES)], abs=0.001)
    assert Box(*reports[-1]["box"]).overlap(SCENE.truth(FRAMES - 1)) > 0.3


@pytest.mark.parametrize(("setting", "ending"), [("selection.give_up_seconds = 0.5", "idle"), ("", "tracking")])
def test_a_give_up_that_is_set_applies_with_any_output(tmp_path, setting, ending):
    for index in range(60):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), SCENE.frame(0) * (index not in range(5, 25)))
    (config := tmp_path / "edge-tld.toml").write_text(setting)
    done = edge_tld("run", "--config", config, "--source", tmp_path, "--box", FIRST_BOX)
    assert json.loads(done.stdout.splitlines()[-1])["state"] == ending
    assert ("given up" in done.stderr) == (ending == "idle")


@pytest.mark.parametrize("steering", ["gimbal.enabled = true", "landing = {enabled = true, mounting = 'top-forward'}"])
def test_only_a_simulation_may_be_steered_by_a_recording(video, tmp_path, steering):
    text = f"{steering}\nlens.horizontal_fov = 60\noutputs = ['-', 'serial://{tmp_path}/unplugged?format=mavlink']"
    (config := tmp_path / "flight.toml").write_text(text)
    for source in ["demo"], [video], [video, "--realtime"], [f"gst:filesrc location={video} ! decodebin"]:
        done = edge_tld("run", "--config", config, "--box", FIRST_BOX, "--source", *source)
        assert (done.returncode, done.stdout, "simulation = true" in done.stderr) == (2, "", True)
    config.write_text(f"simulation = true\n{text}")
    assert len(edge_tld("run", "--config", config, "--box", FIRST_BOX, "--source", video).stdout.splitlines()) == FRAMES


def test_a_saved_target_is_not_run_under_another_presets_name(video, tmp_path):
    tracker = Tracker()
    tracker.init(SCENE.frame(0), SCENE.truth(0))
    tracker.save(tmp_path / "pad.npz")
    command = ("run", "--source", video, "--target", "pad.npz", "--preset")
    assert edge_tld(*command, "edge", cwd=tmp_path).returncode == 0
    refused = edge_tld(*command, "lean", cwd=tmp_path)
    assert (refused.returncode, "saved with the preset edge" in refused.stderr) == (2, True)


def test_a_photo_is_searched_for(video, tmp_path):
    x, y, w, h = map(round, SCENE.truth(0).scaled(1.25))
    cv2.imwrite(str(tmp_path / "Truck.JPG"), SCENE.frame(0)[y : y + h, x : x + w])
    done = edge_tld("run", "--source", video, "--target", "Truck.JPG", cwd=tmp_path)
    assert Box(*json.loads(done.stdout.splitlines()[-1])["box"]).overlap(SCENE.truth(FRAMES - 1)) > 0.3


def test_a_bug_at_the_start_is_not_blamed_on_the_configuration(video, tmp_path, monkeypatch):
    config = load_config(None, {"source": str(video), "box": FIRST_BOX, "outputs": str(tmp_path / "a.csv")})
    monkeypatch.setattr(runner, "fill_cache", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug") as error:
        runner.run(config, bool)
    assert not isinstance(error.value, ConfigError)
