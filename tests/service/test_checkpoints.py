"""What a start does about the run before it. test_faults.py does the same with real processes."""

import contextlib
import os
import threading
import time
from types import SimpleNamespace

import pytest

from edge_tld import Tracker
from edge_tld.service.control.track_manager import TrackManager
from edge_tld.service.recovery import checkpoints, crash_record
from edge_tld.service.recovery.checkpoints import Checkpoints
from edge_tld.service.recovery.crash_record import CrashRecordFile
from edge_tld.settings.config import Config
from tests.service.parts import capture
from tests.service.running import SCENE

pytestmark = pytest.mark.slow

BOX = (10, 20, 30, 40)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Leaving the block is a crash, unless `finish` was called."""

    @contextlib.contextmanager
    def run(after=0, supervised=True, **settings):
        monkeypatch.setattr(checkpoints, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + after))
        with (
            contextlib.closing(CrashRecordFile(tmp_path)) as record,
            contextlib.closing(Checkpoints(record, Config(**settings), supervised)) as kept,
        ):
            yield kept

    return run


def select(kept):
    tracks, tracker = TrackManager(Tracker), Tracker()
    tracker.init(capture(0).frame, SCENE.truth(0))
    tracks.adopt(tracker, last_seen=123.0)
    kept.invalidate()
    kept.tick(tracks.tracker, tracks.last_seen)


@pytest.mark.parametrize(("after", "resumes"), [(1, True), (25, True), (31, False)])
def test_only_a_recent_checkpoint_is_resumed_and_the_box_is_not_applied_again(run, after, resumes):
    with run(box=BOX) as first:
        assert not first.box_is_spent
        select(first)
    with run(after, box=BOX) as second:
        assert (second.resume() is not None) == resumes
        assert second.last_seen == 123.0
        assert second.box_is_spent


def test_a_point_is_applied_once_like_a_box(run):
    with run(point=(10, 20)) as first:
        assert not first.box_is_spent
        select(first)
    with run(60, point=(10, 20)) as second:
        assert second.box_is_spent


def test_a_box_that_never_met_a_frame_keeps_its_turn(run):
    with run(box=BOX):
        pass
    with run(box=BOX) as second:
        assert not second.box_is_spent


@pytest.mark.parametrize(
    ("supervised", "box", "applied"), [(True, BOX, False), (True, (1, 2, 30, 40), True), (False, BOX, True)]
)
def test_a_deliberate_restart_drops_the_target_and_applies_only_a_box_that_is_newly_given(
    run, supervised, box, applied
):
    with run(supervised=supervised, box=BOX) as first:
        select(first)
        first.finish()
    with run(supervised=supervised, box=box) as second:
        assert second.resume() is None
        assert second.box_is_spent != applied


def test_by_hand_the_same_command_long_after_a_crash_starts_afresh(run):
    with run(supervised=False, box=BOX) as first:
        select(first)
    with run(60, supervised=False, box=BOX) as second:
        assert not second.box_is_spent


def test_a_stop_outlives_a_checkpoint_that_was_still_being_written(run, monkeypatch):
    stopped, write = threading.Event(), checkpoints.write_target
    monkeypatch.setattr(checkpoints, "write_target", lambda *arguments: (stopped.wait(), write(*arguments)))
    with run(target="pad") as first:
        select(first)
        first.invalidate()
        stopped.set()
    for _ in range(2):
        with run(target="pad") as later:
            assert (later.resume(), later.target) == (None, None)


def test_a_named_target_is_searched_for_again_unless_something_replaced_it(run):
    with run(target="pad"):
        pass
    with run(60, target="pad") as second:
        assert second.target == "pad"
        select(second)
    with run(120, target="pad") as third:
        assert (third.resume(), third.target) == (None, None)


def test_a_reboot_forgets_everything_even_if_the_files_survive(run, monkeypatch):
    with run(box=BOX) as first:
        select(first)
    monkeypatch.setattr(crash_record, "_boot_id", lambda: "another boot")
    with run(box=BOX) as second:
        assert (second.resume(), second.box_is_spent) == (None, False)


def test_another_source_does_not_inherit_the_target(run):
    with run(source="csi") as first:
        select(first)
    with run(source="demo") as second:
        assert second.resume() is None


def test_a_step_of_the_clock_does_not_age_a_checkpoint(run, tmp_path, monkeypatch):
    with run() as first:
        select(first)
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    monkeypatch.setattr(time, "time", lambda: 4e9)
    with run() as second:
        assert second.resume() is not None


@pytest.mark.parametrize("name", ["checkpoint.npz", "journal.json"])
@pytest.mark.parametrize("length", [0, 50])
def test_a_damaged_file_means_no_target(run, tmp_path, name, length):
    with run() as first:
        select(first)
    os.truncate(tmp_path / name, length)
    with run() as second:
        assert second.resume() is None
