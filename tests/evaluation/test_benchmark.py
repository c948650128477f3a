"""Whole evaluations, with trackers whose answers are known."""

import csv

import cv2
import numpy as np
import pytest

from edge_tld.evaluation.annotations import read_truth
from edge_tld.evaluation.benchmark import Benchmark
from tests.evaluation.benchmarks import BOX, LINE, number_of, still, write_otb

ABSENT, ELSEWHERE = "NaN,NaN,NaN,NaN\n", "41,1,20,10\n"


def results(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return {(row["kind"], row["name"], row["tracker"]): row for row in csv.DictReader(file)}


def test_trackers_get_the_same_frames_in_order_from_the_first_box(tmp_path):
    seen = {"a": [], "b": []}

    def recorder(name):
        def start(frame, box):
            seen[name] += [box, number_of(frame)]
            return lambda frame: seen[name].append(number_of(frame))

        return start

    write_otb(tmp_path / "late", ABSENT * 2 + LINE * 68)
    Benchmark([tmp_path]).run({name: recorder(name) for name in seen}, tmp_path / "out")
    assert seen["a"] == seen["b"] == [BOX, *range(3, 71)]
    assert results(tmp_path / "out")["sequence", "late", "a"]["frames"] == "68"
    boxes = read_truth(tmp_path / "out/boxes/a/late.txt")
    np.testing.assert_array_equal(boxes, [[np.nan] * 4] * 2 + [BOX] + [[np.nan] * 4] * 67)


def test_the_table_the_csv_and_the_plots_cover_each_group(tmp_path, capsys):
    write_otb(tmp_path / "set/air/van", LINE * 4)
    write_otb(tmp_path / "set/air/boat", LINE * 2 + ELSEWHERE * 2 + ABSENT)
    write_otb(tmp_path / "set/=1+1/$\\dog$", LINE + ELSEWHERE * 3)
    (listed := tmp_path / "attributes.csv").write_text("van,blur\nboat,blur,../up\n")
    Benchmark([tmp_path / "set"], listed).run({"still": still}, output := tmp_path / "out", plot=True)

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
    (unread,) = Benchmark([tmp_path]).run({"still": still}, tmp_path / "out")
    assert unread.name == "damaged"
    assert "frame 3 of" in caplog.text
    assert [name for _, name, _ in results(tmp_path / "out")] == ["whole", "all"]


def test_a_tracker_that_refuses_the_box_is_scored_and_not_excused(tmp_path, caplog):
    def fussy(frame, box):
        raise ValueError("a flat patch")

    Benchmark([write_otb(tmp_path / "flat")]).run({"fussy": fussy}, tmp_path / "out")
    row = results(tmp_path / "out")["all", "all", "fussy"]
    assert (row["aor"], row["fps"]) == ("0.25", "")
    assert "fussy cannot start on flat" in caplog.text
