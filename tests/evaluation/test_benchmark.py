"""Whole evaluations, with trackers whose answers are known."""

import csv
import time

import cv2
import numpy as np
import pytest

from edge_tld import Result
from edge_tld.evaluation.annotations import read_truth
from edge_tld.evaluation.clips import Clip
from edge_tld.evaluation.layouts import find_sequences
from edge_tld.evaluation.runner import run_clip
from edge_tld.evaluation.uncertainty import calibration
from tests.evaluation.benchmarks import BOX, LINE, benchmark_of, number_of, still, write_otb

ABSENT, ELSEWHERE = "NaN,NaN,NaN,NaN\n", "41,1,20,10\n"


def results(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return {(row["kind"], row["name"], row["tracker"]): row for row in csv.DictReader(file)}


def test_trackers_get_the_same_frames_in_order_from_the_first_box(tmp_path):
    seen = {"a": [], "b": []}

    def recorder(name):
        def start(frame, selection, time):
            seen[name].append(selection.box)
            update(frame, time)
            return update

        def update(frame, time):
            seen[name].append((number_of(frame), round(time * 30)))
            return Result("coasting", predicted=BOX)

        return start

    write_otb(tmp_path / "late", ABSENT * 2 + LINE * 68)
    benchmark_of(tmp_path).run({name: recorder(name) for name in seen}, tmp_path / "out")
    assert seen["a"] == seen["b"] == [BOX, *zip(range(3, 71), range(2, 70), strict=True)]
    assert results(tmp_path / "out")["sequence", "late", "a"]["frames"] == "68"
    boxes = read_truth(tmp_path / "out/boxes/a/late.txt")
    np.testing.assert_array_equal(boxes, [[np.nan] * 4] * 2 + [BOX] + [[np.nan] * 4] * 67)


@pytest.mark.slow
def test_the_table_the_csv_and_the_plots_cover_each_group(tmp_path, capsys):
    write_otb(tmp_path / "set/air/van", LINE * 4)
    write_otb(tmp_path / "set/air/boat", LINE * 2 + ELSEWHERE * 2 + ABSENT)
    write_otb(tmp_path / "set/=1+1/$\\dog$", LINE + ELSEWHERE * 3)
    (listed := tmp_path / "attributes.csv").write_text("van,blur\nboat,blur,../up\n")
    benchmark_of(tmp_path / "set", listed).run({"still": still}, output := tmp_path / "out", plot=True)

    expected = {
        ("sequence", "'=1+1/$\\dog$"): 0.25,
        ("sequence", "air/boat"): 0.5,
        ("sequence", "air/van"): 1,
        ("folder", "'=1+1"): 0.25,
        ("folder", "air"): 0.75,
        ("attribute", "../UP"): 0.5,
        ("attribute", "BLUR"): 0.75,
        ("all", "all"): 1.75 / 3,
    }
    assert {key[:2]: float(row["aor"]) for key, row in results(output).items()} == pytest.approx(expected, abs=1e-5)
    heading, *lines = filter(None, capsys.readouterr().out.splitlines())
    column = heading.index("aor") + len("aor")
    assert [line[column - 5 : column] for line in lines] == [f"{value:.3f}" for value in expected.values()]
    plots = {path.relative_to(output / "plots").as_posix() for path in output.rglob("*.png")}
    assert len(plots) == len(expected)
    assert {"all.png", "attribute-BLUR.png", "folder-air.png", "overlap/air/boat.png"} < plots
    assert np.ptp(cv2.imread(str(output / "plots/all.png")), axis=2).max() > 100  # a coloured curve


def test_a_damaged_image_costs_only_its_own_sequence(tmp_path, caplog):
    (write_otb(tmp_path / "damaged") / "img/0003.png").write_text("not an image")
    write_otb(tmp_path / "whole")
    (benchmark := benchmark_of(tmp_path)).run({"still": still}, tmp_path / "out")
    assert benchmark.unread == ["damaged"]
    assert "frame 3 of" in caplog.text
    assert [name for _, name, _ in results(tmp_path / "out")] == ["whole", "all"]


def test_a_tracker_that_refuses_the_box_is_scored_and_not_excused(tmp_path, caplog):
    def fussy(frame, selection, time):
        raise ValueError("a flat patch")

    benchmark_of(write_otb(tmp_path / "flat")).run({"fussy": fussy}, tmp_path / "out")
    row = results(tmp_path / "out")["all", "all", "fussy"]
    assert (row["aor"], row["fps"]) == ("0.25", "")
    assert "fussy cannot start on flat" in caplog.text


def test_starts_are_averaged_and_their_spread_and_a_gain_are_shown(tmp_path, capsys):
    def silent(frame, selection, time):
        return lambda frame, time: Result("lost")

    write_otb(tmp_path / "set/leaves", LINE * 3 + ELSEWHERE)
    write_otb(tmp_path / "set/stays", LINE * 4)
    benchmark = benchmark_of(tmp_path / "set", starts=2, variations=("backwards",))
    benchmark.run({"silent": silent, "still": still}, tmp_path / "out")
    # In `leaves`, a still box is wrong on one frame of four forwards, and on three backwards.
    assert results(tmp_path / "out")["sequence", "leaves", "still"]["false_lock"] == "0.5"
    lines = capsys.readouterr().out.splitlines()
    false_locks = {line.split("|")[1].split(":")[0].strip(): line.split("|")[4].strip() for line in lines[-3:]}
    assert false_locks == {"silent": "0.000 ±0.000", "still": "0.250 ±0.177", "still - silent": "+0.250 ±0.250"}


def test_each_trial_has_its_own_folder_with_the_truth_that_it_made(tmp_path, capsys):
    write_otb(tmp_path / "van", LINE * 60)
    benchmark_of(tmp_path / "van", trials=("plain", "vanish")).run({"still": still}, output := tmp_path / "out")
    absent = np.isnan(read_truth(output / "vanish/truth/van.txt")[:, 0]).mean()
    assert absent > 0.1
    assert float(results(output / "vanish")["all", "all", "still"]["false_lock"]) == pytest.approx(absent, abs=1e-5)
    assert results(output)["all", "all", "still"]["false_lock"] == "0"
    starts = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line]
    assert starts == ["sequence", "van", "all", "Trial:", "sequence", "van", "all"]


def test_further_starts_share_the_frames_and_differ_in_the_selection(tmp_path):
    clip = Clip(find_sequences([write_otb(tmp_path / "van", LINE * 60)])[0], "vanish")
    runs = run_clip(clip, {"still": still}, starts=3)
    assert [run.clip.start for run in runs] == [0, 1, 2]
    assert len({tuple(run.boxes[1]) for run in runs}) == 3
    assert len({run.truth.tobytes() for run in runs}) == 1


def test_a_pause_comes_before_each_update_and_is_not_timed(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "thread_time", lambda: sum(clock))
    monkeypatch.setattr(time, "sleep", clock.append)

    def slowing(frame, selection, timestamp):
        return lambda frame, timestamp: clock.append(number_of(frame)) or Result("lost")

    (run,) = run_clip(Clip(find_sequences([write_otb(tmp_path / "van")])[0]), {"slowing": slowing}, pause=0.5)
    assert clock == [0, 0.5, 2, 0.5, 3, 0.5, 4]
    assert run.seconds.tolist() == [2, 3, 4]


def test_calibration_counts_reported_boxes_by_their_confidence(tmp_path):
    def start(frame, selection, time):
        answers = iter([(BOX, 0.96), (BOX, 1.0), (None, 0.99), (BOX, 0.5), (BOX, 0.58), (BOX, 0.54)])
        return lambda frame, time: Result("tracking", (answer := next(answers))[0], None, answer[1])

    runs = benchmark_of(write_otb(tmp_path / "van", LINE * 5 + ELSEWHERE + ABSENT)).run({"it": start})
    bands = {band.band: band[2:] for band in calibration(runs)}
    assert bands == {"0.5 to 0.6": pytest.approx((3, 0.54, 1 / 3)), "0.95 to 1": pytest.approx((2, 0.98, 1))}
