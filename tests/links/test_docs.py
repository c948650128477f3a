"""The examples in the pages about links are run as they stand."""

import itertools
import random
import re
import subprocess
import sys
from collections import deque
from pathlib import Path

import pytest

from edge_tld.commands import Correct, Select, SelectPoint, Stop, parse_command
from edge_tld.links.formats import csv_text, json_text, nmea
from edge_tld.settings.link_spec import parse_link
from edge_tld.tracking.box import Box
from tests.links.ends import free_port, sentence
from tests.links.reports import report, wait_for
from tests.programs import require

ROOT = Path(__file__).parents[2]
PAGES = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("links", "programs", "service", "autopilots"))
EXAMPLE = report(42, at=1234.567), 1234.5701
TRACKING = nmea.encode(*EXAMPLE)


def angles(right, down):
    return nmea.encode_angles(report(42, angles=(right, down)), 0)


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES, re.DOTALL | re.MULTILINE)


def test_the_reports_shown_are_what_is_sent():
    assert examples("json") == [json_text.encode(*EXAMPLE).decode()]
    assert examples("csv") == [(csv_text.HEADER + csv_text.encode(*EXAMPLE)).decode()]
    assert examples("nmea")[0].strip() == TRACKING.decode().strip()
    assert examples("nmea")[2].strip() == angles(1.74, -2.31).decode().strip()


def test_the_commands_shown_are_understood():
    as_json = [parse_command(line, "link", 1) for line in examples("jsonl")[0].splitlines()]
    as_nmea = [nmea.parse_command(line.encode(), 1) for line in examples("nmea")[1].splitlines()]
    box = Box.around(0.5, 0.5, 0.1, 0.12)
    assert as_json == [Select(Box(300, 200, 48, 32)), SelectPoint(320, 240, seen_at=0.75, fractions=False), Stop()]
    assert as_nmea == [Select(box, fractions=True), SelectPoint(0.5, 0.5), Correct(box, True, 0.88), Stop()]


def test_the_links_named_are_valid():
    named = re.findall(r"(?:udp://\d|serial:///dev/[a-z])[^\s`'\"]+", PAGES)
    assert {parse_link(text).format for text in named} == {"json", "nmea", "mavlink"}


@pytest.mark.slow
def test_the_python_receiver(open_link, commands):
    port = free_port()
    program = examples("python")[0].replace("5005", str(port))
    link = open_link(f"udp://127.0.0.1:{port}")
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as receiver:
        try:
            assert wait_for(lambda: link.send(report(state="idle")) or commands) == [Select(Box(300, 200, 48, 32))]
            link.send(report())
            wait_for(lambda: receiver.stdout.readline() == "[0.0484, -0.0854]\n")
            assert receiver.stdout.readline() == "hold\n"
        finally:
            receiver.kill()


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arduino")
    (folder / "sketch.ino").write_text((ROOT / "examples/pan_tilt/pan_tilt.ino").read_text())
    (folder / "Servo.h").touch()
    checks = ["-Wall", "-Wextra", "-Werror", "-fsanitize=undefined", "-fno-sanitize-recover"]
    board = Path(__file__).with_name("arduino.cpp")
    subprocess.run([require("g++"), *checks, "-I", folder, board, "-o", folder / "sketch"], check=True)
    return folder / "sketch"


@pytest.fixture
def arduino(sketch):
    """Gives the sketch bytes 50 ms after the last, and returns how far right and down the camera then looks."""
    with subprocess.Popen([sketch], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as board:
        clock = itertools.count(2**32 - 1000, 50)

        def give(data):
            print(next(clock) % 2**32, f"0x{data.hex()}", file=board.stdin, flush=True)
            pan, tilt = ((int(pulse) - 1472) * 180 / 1856 for pulse in board.stdout.readline().split())
            return -pan, tilt

        yield give


@pytest.mark.slow
def test_the_arduino_centres_a_target_and_stops_at_the_servos_ends(arduino):
    for target, reached in (((25, -15), (25, -15)), ((-120, 40), (-80, 40))):
        views = deque([arduino(b"")] * 3)  # 150 ms of delay
        for _ in range(80):
            right, down = views.popleft()
            views.append(arduino(TRACKING + angles(target[0] - right, target[1] - down)))
        assert views[-1] == pytest.approx(reached, abs=0.3)


@pytest.mark.slow
def test_the_arduino_holds_still_through_loss_silence_and_damage(arduino):
    generator, good = random.Random(1), angles(10, 10)
    noise = [generator.randbytes(generator.randrange(300)) for _ in range(200)]
    noise += [good[:cut] + b"\n" for cut in range(len(good) - 2)]
    noise += [good.replace(b"1000", b"1001", 1), sentence("PTLDA,1,1"), b"$PTLDA," + b"1," * 200 + b"\n", b""]
    noise += [nmea.encode_with_angles(report(state=state), 0) for state in nmea.STATES]
    assert {arduino(data) for data in [*noise, *[b""] * 50, good[:9]]} == {(0, 0)}
    assert arduino(good[9:]) == pytest.approx((2, 2), abs=0.1)
