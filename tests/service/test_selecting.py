"""Selecting, correcting, loading and undoing, through the loop."""

import threading
import time
from concurrent.futures import wait

import pytest

from edge_tld import Box, Tracker, fit_box
from edge_tld.commands import Correct, Load, Select, SelectPoint, Stop, Undo
from edge_tld.service.control import dispatcher, saved_targets
from tests.service.parts import TARGET, Rig, capture
from tests.service.running import SCENE, wait_for

pytestmark = pytest.mark.slow

SEEN, NOW = 40, 80
SLIP = TARGET.scaled(3)


@pytest.fixture
def slow_board(monkeypatch):
    """A tracker that counts its updates, on a board that never has time to spare."""

    class Counted(Tracker):
        updates = 0

        def update(self, *arguments, **options):
            Counted.updates += 1
            return super().update(*arguments, **options)

    monkeypatch.setattr(dispatcher, "TURN_SECONDS", 0.0)
    monkeypatch.setattr(dispatcher, "wait", lambda work, timeout: wait(work))  # a script's frames come at no pace
    return Counted


def test_points_and_rough_boxes_are_fitted_and_numbers_are_not(monkeypatch):
    asked, fitted, (x, y) = [], TARGET.scaled(1.1), TARGET.centre
    monkeypatch.setattr("edge_tld.fit_box", lambda frame, choice: asked.append(choice) or fitted, raising=False)
    rig = Rig()
    rig.submit(SelectPoint, x / 640, y / 480)
    rig.submit(SelectPoint, x, y, fractions=False)
    rig.submit(Select, TARGET, fit=True)
    rig.submit(Select, TARGET)
    reports = rig.play([capture(0)] * 4)
    assert asked == [pytest.approx((x, y)), (x, y), TARGET]
    assert [report.box for report in reports] == [pytest.approx(box) for box in (fitted, fitted, fitted, TARGET)]
    assert rig.answers[0] == {"target": 1, "box": pytest.approx(fitted, abs=0.06)}


def test_a_configured_tap_size_is_the_rough_box_of_a_point():
    rig, (x, y) = Rig(tap_size=0.15), TARGET.centre
    rig.submit(SelectPoint, x, y, fractions=False)
    assert rig.play([capture(0)])[0].box == pytest.approx(fit_box(capture(0).frame, Box.around(x, y, 96, 96)))


@pytest.mark.parametrize("naming", [{"time": round(SEEN / 30, 3)}, {"seen_at": SEEN / 30}, {"seen": capture(SEEN)}])
def test_a_late_box_meets_its_own_frame_and_is_caught_up(naming):
    rig = Rig()
    assert SCENE.truth(SEEN).overlap(SCENE.truth(NOW)) < 0.2

    def script():
        yield from map(capture, range(20, NOW))
        rig.submit(Select, SCENE.truth(SEEN), **naming)
        yield capture(NOW)
        rig.submit(Select, TARGET, time=0.0)
        yield capture(NOW + 1)

    *_, caught_up, afterwards = rig.play(script())
    assert caught_up.box.overlap(SCENE.truth(NOW)) > 0.6
    assert rig.refusals[0] is None
    assert "too old" in rig.refusals[1]
    assert (afterwards.state, afterwards.target) == ("tracking", 1)


def test_a_senders_own_picture_from_long_ago_is_searched_for():
    rig = Rig()

    def script():
        yield from map(capture, range(NOW - 10, NOW))
        rig.submit(Select, TARGET, seen=capture(0))
        yield from map(capture, range(NOW, NOW + 30))

    assert rig.play(script())[-1].box.overlap(SCENE.truth(NOW + 29)) > 0.5


def test_a_slow_board_catches_up_in_turns_and_reports_the_old_target_meanwhile(slow_board):
    rig, work = Rig(new_tracker=slow_board), []

    def script():
        yield from map(capture, range(SEEN, NOW))
        rig.submit(Select, SCENE.truth(SEEN), time=SEEN / 30)
        for index in range(NOW, NOW + 25):
            before = slow_board.updates
            yield capture(index)
            work.append(slow_board.updates - before)

    reports = rig.play(script(), box=SCENE.truth(SEEN), live=True)[NOW - SEEN :]
    assert max(work) == 3
    assert (reports[0].target, reports[-1].target) == (1, 2)
    assert all(report.box.overlap(SCENE.truth(NOW + index)) > 0.5 for index, report in enumerate(reports))


@pytest.mark.parametrize("is_stopped", [False, True])
def test_reports_go_on_while_a_selection_starts_on_its_own_copy_of_the_frame(is_stopped):
    may_start, pictures = threading.Event(), []

    class Slow(Tracker):
        def init(self, frame, box, timestamp=None):
            if box != TARGET:
                may_start.wait(60)
                pictures.append(frame.array.copy())
            return super().init(frame, box, timestamp=timestamp)

    rig = Rig(new_tracker=Slow)

    def script():
        yield from map(capture, range(5))
        rig.submit(Select, SCENE.truth(5))
        yield (reused := capture(5))
        reused.frame.array[:] = 0
        yield from map(capture, range(6, 12))
        if is_stopped:
            rig.submit(Stop)
            yield capture(12)
        may_start.set()
        wait_for(lambda: pictures)
        yield from map(capture, range(13, 30))
        while not rig.answers:
            yield capture(30)

    reports = rig.play(script(), box=TARGET, live=True)
    assert {(report.state, report.target) for report in reports[:12]} == {("tracking", 1)}
    assert (pictures[0] == SCENE.frame(5)).all()
    assert (reports[-1].state, reports[-1].target) == (("idle", 1) if is_stopped else ("tracking", 2))
    assert is_stopped or reports[-1].box.overlap(SCENE.truth(29)) > 0.5


def test_a_stop_cancels_a_selection_that_is_catching_up(slow_board):
    rig = Rig(new_tracker=slow_board)

    def script():
        yield from map(capture, range(SEEN, NOW))
        rig.submit(Select, SCENE.truth(SEEN), time=SEEN / 30)
        yield capture(NOW)
        rig.submit(Stop)
        yield from map(capture, range(NOW + 1, NOW + 25))

    assert {(report.state, report.target) for report in rig.play(script(), live=True)} == {("idle", 0)}
    assert rig.refusals == ["the selection was stopped", None]


@pytest.mark.parametrize(("live", "caught_up"), [(False, [9, 10, 11]), (True, [11])])
def test_a_late_correction_moves_the_same_tracker_within_one_frame(slow_board, live, caught_up):
    calls = []

    class Watched(slow_board):
        def correct(self, frame, box, timestamp=None):
            calls[:] = [(box, round(30 * timestamp))]
            return super().correct(frame, box, timestamp)

        def update(self, frame, timestamp=None, camera_motion=None):
            calls.append(round(30 * timestamp))
            return super().update(frame, timestamp, camera_motion)

    rig = Rig(new_tracker=Watched)

    def script():
        yield from map(capture, range(11))
        rig.submit(Correct, SCENE.truth(8), time=8 / 30)
        yield capture(11)

    corrected = rig.play(script(), box=TARGET, live=live)[-1]
    assert calls == [(SCENE.truth(8), 8), *caught_up]
    assert (rig.answers, corrected.target) == ([{}], 1)
    assert corrected.box.overlap(SCENE.truth(11)) > 0.6


def test_undo_brings_back_the_target_that_a_slip_replaced():
    rig = Rig()

    def script():
        yield from map(capture, range(5))
        rig.submit(Select, SLIP)
        yield from map(capture, range(5, 30))
        rig.submit(Undo)
        rig.submit(Undo)
        yield from map(capture, range(30, 70))

    last = rig.play(script(), box=TARGET)[-1]
    assert rig.answers[1:] == [{"target": 3}, {"error": "there is nothing to undo"}]
    assert last.box.overlap(SCENE.truth(69)) > 0.5


@pytest.mark.parametrize(
    ("meanwhile", "refusals", "target"), [(None, [None], 2), (Stop, ["the load was stopped", None], 1)]
)
def test_reports_go_on_while_a_target_loads(targets, monkeypatch, meanwhile, refusals, target):
    (saved := Tracker()).init(capture(0).frame, TARGET)
    saved.save(targets / "pad.npz")
    disk, read = threading.Event(), saved_targets.read_target
    monkeypatch.setattr(saved_targets, "read_target", lambda path: disk.wait(60) and read(path))
    rig, frame = Rig(), capture(0)

    def script():
        yield frame
        rig.submit(Load, "pad")
        yield from [frame] * 5
        if meanwhile:
            rig.submit(meanwhile)
            yield frame
        disk.set()
        deadline = time.monotonic() + 60
        while not rig.answers and time.monotonic() < deadline:
            yield frame

    reports = rig.play(script(), box=TARGET, live=True)
    assert {(report.state, report.target) for report in reports[:6]} == {("tracking", 1)}
    assert (wait_for(lambda: rig.refusals), reports[-1].target) == (refusals, target)
