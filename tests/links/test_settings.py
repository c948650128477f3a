import subprocess
import sys
from pathlib import Path

import pytest

from edge_tld.faults import Backoff
from edge_tld.settings.link_spec import parse_link
from edge_tld.settings.links import LinkSettings

CALIBRATION = {"camera_matrix": [500, 0, 320, 0, 500, 240, 0, 0, 1], "calibrated_size": [640, 480]}
LENS = {"horizontal_fov": 62}
ON = {"enabled": True}
MAVLINK = "udp://127.0.0.1:14550?format=mavlink"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-", {"transport": "stdout", "format": "json", "rate": None, "commands": False}),
        ("-?format=nmea", {"format": "nmea", "rate": None}),
        ("out/Boxes.CSV", {"transport": "file", "format": "csv", "path": Path("out/Boxes.CSV")}),
        ("a b.jsonl?rate=2.5", {"format": "json", "rate": 2.5, "path": Path("a b.jsonl")}),
        ("udp://base.local:5005", {"peer": ("base.local", 5005), "format": "json", "rate": None, "commands": True}),
        (" UDP://[::1]:5005/?Format=MAVLink ", {"peer": ("::1", 5005), "format": "mavlink", "rate": 5}),
        ("udp://127.0.0.1:1?bind=127.0.0.1:2&commands=off", {"bind": ("127.0.0.1", 2), "commands": False}),
        ("serial:///dev/serial0", {"path": Path("/dev/serial0"), "baud": 57600, "format": "nmea", "rate": 20}),
        ("serial:///dev/ttyACM0?baud=921600&format=json", {"baud": 921600, "format": "json", "rate": None}),
    ],
)
def test_link_names(text, expected):
    spec = parse_link(text)
    assert {key: getattr(spec, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "udp://HOST:PORT"),
        ("boxes.txt", ".jsonl or .csv"),
        ("tcp://127.0.0.1:5005/a.csv", "udp://HOST:PORT"),
        ("/dev/serial0", "serial:///dev/PORT"),
        ("serial://dev/serial0", "three slashes"),
        ("udp://127.0.0.1", "HOST:PORT"),
        ("udp://127.0.0.1:70000", "1 to 65535"),
        ("udp://127.0.0.1:1?fromat=json", "unknown key 'fromat'.*format, rate, commands, bind"),
        ("udp://127.0.0.1:1?baud=9600", "unknown key 'baud'"),
        ("udp://127.0.0.1:1?format=xml", "format must be one of json, nmea, mavlink"),
        ("udp://127.0.0.1:1?rate=nan", "rate must be a number"),
        ("udp://127.0.0.1:1?rate=0", "rate must be a number"),
        ("udp://127.0.0.1:1?rate=1&rate=2", "rate is given twice"),
        ("udp://127.0.0.1:1?commands", "commands must be one of on, off"),
        ("udp://127.0.0.1:1?bind=5005", "bind must be HOST:PORT"),
        ("serial:///dev/serial0?baud=57", "baud must be a number from 1200"),
        ("a\0.csv", "control character"),
        ("a" * 2000 + ".csv", "at most 1024"),
    ],
    ids=lambda value: value[:40].encode("unicode_escape").decode(),
)
def test_bad_link_names(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_link(text)


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"gimbal": ON}, "lens.horizontal_fov"),
        ({"landing": ON | {"mounting": "top-forward"}}, "lens.horizontal_fov"),
        ({"landing": ON, "lens": LENS}, "landing.mounting"),
        ({"landing": ON | {"mounting": "top-forward"}, "gimbal": ON, "lens": LENS}, "cannot both"),
        ({"mavlink": {"rc_channel": 3}}, "rc_channel"),
        ({"lens": {"fov": 62}}, "lens.fov"),
        ({"follow": ON, "mount": {"pitch": -45}}, "lens.horizontal_fov"),
        ({"follow": ON, "lens": LENS}, "mount.pitch"),
        ({"follow": ON, "gimbal": ON, "lens": LENS, "mavlink": {"system_id": 200}}, "must differ"),
        ({"gimbal": ON, "lens": LENS, "mount": {"pitch": -45}}, "keep one"),
        ({"mount": {"yaw": 90}}, "need pitch"),
        ({"mavlink": {"rc_target": "pad"}}, "needs rc_channel"),
        ({"lens": {"distortion": [0.1, 0, 0, 0]}}, "need camera_matrix"),
        ({"lens": LENS | CALIBRATION}, "not both"),
        ({"lens": CALIBRATION | {"camera_matrix": [[500, 0, 0], [0, 500, 0], [320, 240, 1]]}}, "must be"),
        ({"lens": CALIBRATION | {"calibrated_size": [320, 240]}}, "calibrated_size"),
        ({"lens": CALIBRATION | {"distortion": [0.1, 0.2]}}, "distortion must have"),
    ],
)
def test_unsafe_settings_are_refused(sections, cause):
    with pytest.raises(ValueError, match=cause):
        LinkSettings(**sections)


def test_nothing_moves_unless_asked():
    assert not LinkSettings(lens=LENS, landing={"mounting": "top-left"}).moves_vehicle
    assert LinkSettings(lens=LENS, gimbal=ON).moves_vehicle


@pytest.mark.parametrize(
    ("sections", "links", "cause"),
    [
        ({}, ["a.csv", "b/../a.csv"], "same file or port"),
        ({}, ["-", "-?format=csv"], "same file or port"),
        ({}, ["serial:///dev/serial0", "serial:///dev/serial0?format=mavlink"], "same file or port"),
        ({"gimbal": ON, "lens": LENS}, ["-"], "format=mavlink"),
        ({"mavlink": {"rc_channel": 7}}, [MAVLINK + "&commands=off"], "needs commands"),
        ({}, ["serial:///dev/serial0?angles=on"], "asks for angles"),
    ],
)
def test_links_that_cannot_work_together(sections, links, cause):
    with pytest.raises(ValueError, match=cause):
        LinkSettings(**sections).check_links([parse_link(text) for text in links])


@pytest.mark.slow
def test_pymavlink_is_loaded_only_for_mavlink_and_its_absence_is_explained():
    script = f"""
import sys
sys.modules["pymavlink"] = None
from edge_tld.links.opening import open_links
from edge_tld.settings.link_spec import parse_link
from edge_tld.settings.links import LinkSettings
open_links([parse_link("-")], LinkSettings(), print, live=False)
open_links([parse_link("{MAVLINK}")], LinkSettings(), print, live=False)
"""
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert (
        errors.splitlines()[-1]
        == "edge_tld.settings.config.ConfigError: format=mavlink needs pymavlink: install edge-tld[mavlink]"
    )
    assert "line 8" in errors


def test_backoff_doubles_to_its_limit_and_starts_again():
    backoff = Backoff(first=0.5, longest=3)
    assert [backoff.next_delay() for _ in range(5)] == [0.5, 1, 2, 3, 3]
    backoff.reset()
    assert backoff.next_delay() == 0.5
