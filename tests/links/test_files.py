import csv
import fcntl
import json
import os
import resource
import time
from contextlib import contextmanager

import pytest

from edge_tld.links.formats import csv_text
from edge_tld.links.freshness import STALE_SECONDS
from edge_tld.links.opening import open_links
from edge_tld.links.transports.sink import StandardOutput
from edge_tld.settings.config import ConfigError
from edge_tld.settings.link_spec import parse_link
from edge_tld.settings.links import LinkSettings
from tests.links.reports import report, wait_for


def numbers_in(path):
    lines = path.read_text().splitlines()
    rows = csv.DictReader(lines) if ".csv" in path.name else map(json.loads, lines)
    return [int(row["seq"]) for row in rows]


def write(link, numbers):
    for seq in numbers:
        link.send(report(seq))
    link.close()
    wait_for(lambda: link.health().sent == len(numbers))


@contextmanager
def disk_full_at(size):
    """Python ignores SIGXFSZ, so a write past this limit is cut short and then fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(params=["boxes.jsonl", "boxes.csv"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture
def pipe(monkeypatch):
    """The two ends of a small pipe that stands in for standard output."""
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    monkeypatch.setattr(StandardOutput, "_DESCRIPTOR", writing)
    with os.fdopen(reading, "rb") as reader, os.fdopen(writing, "wb", buffering=0) as writer:
        yield reader, writer


def test_a_recording_is_written_whole_whatever_the_cap(path, open_link):
    write(open_link(path, live=False, log={"max_megabytes": 0.01}), range(3000))
    assert numbers_in(path) == list(range(3000))


def test_a_recordings_rate_counts_in_the_videos_time(path, open_link):
    link = open_link(f"{path}?rate=1", live=False)
    for seq in range(40):
        link.send(report(seq, time=seq / 10))
    assert numbers_in(path) == [0, 10, 20, 30]


def test_a_recording_is_not_mixed_with_earlier_results(path, open_link):
    write(open_link(path, live=False), [1])
    with pytest.raises(ValueError, match=f"{path.name} already holds data"):
        open_link(path, live=False)
    assert numbers_in(path) == [1]


def test_a_restart_adds_to_the_log(path, open_link):
    write(open_link(path), [0, 1])
    write(open_link(path), [0, 1, 2])
    assert numbers_in(path) == [0, 1, 0, 1, 2]


@pytest.mark.parametrize("left", [b'{"v": 1, "run": 7, "se', b'{"v"', b"\0" * 100])
def test_a_log_torn_by_a_power_cut_goes_on_from_a_new_line(left, tmp_path, open_link):
    path = tmp_path / "boxes.jsonl"
    path.write_bytes(left)
    write(open_link(path), [5])
    write(open_link(path), [6])
    torn, *lines = path.read_bytes().splitlines()
    assert (torn, [json.loads(line)["seq"] for line in lines]) == (left, [5, 6])


@pytest.mark.parametrize("data", ["10,20,30,40\n", "\n10,20,30,40\n"])
def test_someone_elses_file_is_left_alone(data, path, open_link):
    path.write_text(data)
    with pytest.raises(ValueError, match="already holds data"):
        open_link(path)
    assert path.read_text() == data


@pytest.mark.parametrize("live", [True, False])
def test_a_missing_folder_is_named(live, tmp_path, open_link):
    with pytest.raises(ValueError, match=r"cannot write .*absent/boxes\.csv: No such file"):
        open_link(tmp_path / "absent/boxes.csv", live=live)


def test_a_live_log_keeps_its_newest_reports_within_the_cap(path, open_link):
    write(open_link(path, log={"max_megabytes": 0.01}), range(500))
    older = path.with_name(f"{path.name}.1")
    kept = numbers_in(older) + numbers_in(path)
    assert kept == list(range(kept[0], 500))
    assert 4500 < sum(file.stat().st_size for file in path.parent.iterdir()) <= 10_000


@pytest.mark.parametrize("kind", ["notes", "folder", "link", "empty"])
def test_rotation_leaves_somebody_elses_numbered_file_alone(kind, path, open_link):
    others = path.with_name(f"{path.name}.1")
    make = {"notes": lambda: others.write_text("notes"), "folder": others.mkdir, "empty": others.touch}
    make.get(kind, lambda: others.symlink_to("nowhere"))()
    before = others.lstat()
    write(open_link(path, log={"max_megabytes": 0.01}), range(300))
    assert others.lstat() == before
    assert sorted(each.suffix for each in path.parent.glob(f"{path.name}.*")) == [".1", ".2"]
    kept = numbers_in(others.with_suffix(".2")) + numbers_in(path)
    assert kept == list(range(kept[0], 300))


def test_a_log_in_the_first_releases_columns_is_kept_apart(tmp_path, open_link):
    path, old = tmp_path / "flight.csv", b",".join(csv_text.HEADER.split(b",")[:20]) + b"\n1,5,0\n"
    path.write_bytes(old)
    (tmp_path / "flight.csv.1").write_bytes(old + b"1,5,1\n")
    write(open_link(path, log={"max_megabytes": 0.01}), range(300))
    assert [(tmp_path / f"flight.csv.{number}").read_bytes() for number in (1, 2)] == [old + b"1,5,1\n", old]
    assert path.read_bytes().startswith(csv_text.HEADER)


@pytest.mark.parametrize("live", [False, True])
def test_two_names_of_one_file_are_refused(live, tmp_path):
    first, second = tmp_path / "a.jsonl", tmp_path / "b.csv"
    first.touch()
    second.hardlink_to(first)
    with pytest.raises(ConfigError, match="same file"):
        open_links([parse_link(str(first)), parse_link(str(second))], LinkSettings(), print, live=live)
    standard_output = os.dup(1)
    try:
        with first.open("wb") as file:
            os.dup2(file.fileno(), 1)
        with pytest.raises(ConfigError, match="same file"):
            open_links([parse_link("-"), parse_link(str(first))], LinkSettings(), print, live=live)
    finally:
        os.dup2(standard_output, 1)
        os.close(standard_output)
    assert first.read_bytes() == b""


def test_a_deleted_log_starts_again(path, open_link):
    link = open_link(path)
    link.send(report(0))
    wait_for(lambda: link.health().sent)
    path.unlink()
    link.send(report(1))
    wait_for(lambda: link.health().sent == 2)
    assert numbers_in(path) == [1]


def test_a_full_disk_ends_a_recordings_output_on_a_whole_line(path, open_link, caplog):
    caplog.set_level("ERROR")
    link = open_link(path, live=False)
    with disk_full_at(1000):
        for seq in range(50):
            link.send(report(seq))
    link.send(report(50))
    assert (link.health().ended, link.health().fault) == ("failed", "File too large")
    assert numbers_in(path) == list(range(link.health().sent))


def test_a_live_log_resumes_when_the_disk_has_room(path, open_link, caplog):
    caplog.set_level("ERROR")
    link = open_link(path)
    with disk_full_at(1000):
        wait_for(lambda: link.send(report(1)) or link.health().fault)
    wait_for(lambda: link.send(report(2)) or link.health().fault is None)
    link.close()
    assert link.health().ended is None
    assert set(numbers_in(path)) == {1, 2}


@pytest.mark.parametrize("live", [True, False])
def test_a_closed_pipe_ends_the_link_quietly(live, pipe, open_link, caplog):
    reader, _ = pipe
    link = open_link("-?format=csv", live=live)
    link.send(report())
    assert reader.readline().startswith(b"v,run,seq,")
    reader.close()
    assert wait_for(lambda: link.send(report()) or link.health().ended) == "reader-left"
    assert not caplog.messages


def test_a_closed_standard_output_is_refused(open_link, monkeypatch):
    monkeypatch.setattr("sys.__stdout__", None)
    with pytest.raises(ValueError, match="standard output is closed"):
        open_link("-")


@pytest.mark.slow
def test_a_blocked_pipe_then_gets_only_the_newest_report_without_its_old_box(pipe, open_link):
    reader, writer = pipe
    writer.write(b" " * 4095 + b"\n")
    link = open_link("-")
    wait_for(lambda: link.send(report()) or link.health().fault)
    link.send(report(7))
    time.sleep(STALE_SECONDS)
    reader.readline()
    received = json.loads(reader.readline())
    assert (received["seq"], received["state"]) == (7, "no-video")
