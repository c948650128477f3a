"""The tuner, the ablation and the accuracy check, with the real tracker on generated footage."""

import csv
import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge_tld import Tracker, TrackerConfig
from edge_tld.cli.eval import command as evaluate
from edge_tld.evaluation.annotations import BenchmarkError
from edge_tld.evaluation.clips import Clip
from edge_tld.evaluation.layouts import find_sequences
from edge_tld.evaluation.runner import configured, follow, run_clip
from edge_tld.evaluation.sequence import Sequence
from edge_tld.tracking.parameters import ABLATIONS, tunables
from tests.evaluation.benchmarks import write_scene
from tools import ablate, accuracy, benchmark, nanotrack, tune

NAMES = [
    f"{group}/{group}{number}" for group, count in {"air": 9, "road": 6, "sea": 3}.items() for number in range(count)
]
SEQUENCES = [Sequence(name, Path(name), np.ones((1, 4))) for name in NAMES]
PARAMETER = next(iter(tunables("edge")))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for first in (0, 30):
        write_scene(folder / f"from{first}", 45, first)
    return folder


def run(command, *arguments, status=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def halves(*arguments):
    return [[sequence.name for sequence in half] for half in tune.split(*arguments)]


@pytest.mark.parametrize("seed", range(10))
def test_the_split_halves_each_group_and_keeps_named_sequences_on_their_side(seed):
    twin = SEQUENCES[5]._replace(name="air/twin")
    tuning, checking = halves([*SEQUENCES, twin], seed, ["air0", "sea0"], ["road[12]"])
    assert sorted(tuning + checking) == sorted([*NAMES, twin.name])
    assert {"air/air0", "sea/sea0"} <= set(tuning)
    assert {"road/road1", "road/road2"} <= set(checking)
    assert ("air/twin" in tuning) == ("air/air5" in tuning)
    for group, least, most in (("air", 4, 6), ("road", 3, 3), ("sea", 1, 2)):
        assert least <= sum(name.startswith(group) for name in tuning) <= most


def test_the_split_follows_its_seed_and_refuses_contradictions():
    assert halves(SEQUENCES, 1) == halves(SEQUENCES, 1) != halves(SEQUENCES, 2)
    with pytest.raises(BenchmarkError, match="named for both"):
        tune.split(SEQUENCES, 0, ["sea"], ["sea1"])
    with pytest.raises(BenchmarkError, match="another to check on"):
        tune.split(SEQUENCES[:1], 0)


def test_a_local_search_stays_round_the_present_values_and_inside_their_ranges():
    for name, near in tune.search_space(TrackerConfig(), ["*"], 0.1).items():
        whole = tunables("edge")[name]
        assert whole.low <= near.low <= whole.value <= near.high <= whole.high
        assert near.high - near.low <= 0.2001 * (whole.high - whole.low) + 2 * isinstance(whole.value, int)


@pytest.mark.slow
def test_a_study_resumes_and_its_result_can_be_evaluated(data, tmp_path):
    options = [data, "--study", tmp_path, "--cache", tmp_path / "frames", "--parameter", PARAMETER, "--candidates", 2]
    assert "On the checking half" in run(tune.main, *options)
    resumed = run(tune.main, *options, "--no-check")
    assert "candidate 3" in resumed
    assert "candidate 0" not in resumed
    assert list(json.loads((tmp_path / "best.json").read_text())) == [PARAMETER]
    assert "begun with other weights" in run(tune.main, *options, "--weight", "false_lock=-3", status=2)
    assert "edge+leaders - edge" in run(evaluate, data, "--tuning", tmp_path / "leaders.json")


@pytest.mark.slow
def test_the_tuner_finds_the_peak_of_its_objective(data, tmp_path, monkeypatch):
    value, low, high, *_ = tunables("edge")[PARAMETER]
    peak = low + (high - low) * (0.2 if value > (low + high) / 2 else 0.8)
    (real,) = run_clip(Clip(find_sequences([data])[0]), {"edge": configured(TrackerConfig())})

    def runs(self, values, clips):
        real.score.figures["f"] = -abs(values.get(PARAMETER, value) - peak)
        return [real] * len(clips)

    monkeypatch.setattr(tune.Objective, "runs", runs)
    options = ["--cache", tmp_path, "--parameter", PARAMETER, "--reach", 1, "--starts", 5, "--candidates", 40]
    run(tune.main, data, "--study", tmp_path, *options, "--no-check")
    for name in ("best", "leaders"):
        found = json.loads((tmp_path / f"{name}.json").read_text())[PARAMETER]
        assert found == pytest.approx(peak, abs=0.1 * (high - low))


@pytest.mark.slow
def test_the_ablation_has_a_row_for_each_part(data):
    lines = run(ablate.main, data, "--starts", 1, "--frames", 25).splitlines()
    rows = {cells[1].strip(): cells[2:-1] for cells in (line.split("|") for line in lines if line.startswith("|"))}
    assert set(rows) > set(ABLATIONS)
    assert float(rows[ablate.WHOLE][0]) > 0.6
    assert float(rows[ablate.WHOLE][-1]) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("figure", "change", "status"), [("f", 0.05, 0), ("f", -0.5, 0), ("f", 0.2, 1), ("false_lock", -0.2, 1)]
)
def test_accuracy_fails_only_when_it_is_worse_than_the_table(data, tmp_path, figure, change, status):
    table = tmp_path / "table.csv"
    run(accuracy.main, data, "--table", table, "--rewrite", "--preset", "edge", "--trial", "plain")
    entries = [entry._replace(**{figure: getattr(entry, figure) + change}) for entry in accuracy.read_table(table)]
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([accuracy.Entry._fields, *entries])
    assert ("WORSE" in run(accuracy.main, data, "--table", table, status=status)) == bool(status)


@pytest.mark.slow
def test_the_benchmark_prints_its_tables_beside_the_recorded_peers(data, tmp_path, monkeypatch):
    monkeypatch.setattr(benchmark, "PACED_FRAMES", 3)
    monkeypatch.setattr(benchmark, "SHOWN", {trial: benchmark.SHOWN[trial] for trial in ("plain", "vanish")})
    recorded = [
        accuracy.Entry(tracker, "plain", 1, sequence, auc, 0, 0, 0)
        for tracker, sequence, auc in (
            ("NanoTrack", "from0", 0.2),
            ("NanoTrack", "from30", 0.3),
            ("ViTTrack", "from0", 1),
        )
    ]
    accuracy.update_table(table := tmp_path / "table.csv", recorded)
    output = run(benchmark.main, data, "--table", table, "--starts", 2, "--rewrite")
    rows = {
        cells[0]: cells[1:] for line in output.splitlines() if (cells := list(map(str.strip, line.split("|")[1:-1])))
    }
    _, edge, lean, nano, vit = rows["`plain`"]
    assert min(float(edge), float(lean)) > 0.6
    assert (nano, vit) == ("0.250", "")  # a mean of fewer sequences would not compare
    assert rows["Time a frame, at 30 frames a second"][0] == f"{rows[benchmark.PACED][1]} ms"
    assert set(accuracy.read_table(table)) > set(recorded)
    assert "WORSE" not in run(accuracy.main, data, "--table", table)


def test_nanotrack_crops_about_the_centre_and_reads_its_box_from_the_best_cell():
    picture = np.zeros((100, 200, 3), np.uint8)
    picture[40:50, 120:130, 2] = 255
    red = nanotrack.crop(picture, np.array([125, 45]), 3, 254, (0, 0, 0))[0, 0]
    assert cv2.boundingRect(np.uint8(red > 128)) == (112, 112, 30, 30)

    logits, edges = np.zeros((2, 16, 16)), np.ones((4, 16, 16)) * np.reshape([20, 10, 40, 20], (4, 1, 1))
    logits[0], logits[1, 7, 10] = 10, 20
    offset, size, score = nanotrack.best_cell(logits.reshape(2, -1), edges.reshape(4, -1), np.array([60, 30]))
    assert [*offset, *size, score] == pytest.approx([2 * 16 + 10, -16 + 5, 60, 30, 1], abs=1e-3)


@pytest.mark.slow
def test_the_committed_table_does_not_pass_sequences_that_it_lacks(data):
    assert accuracy.read_table(accuracy.TABLE)
    assert "none of these sequences" in run(accuracy.main, data, status=2)


@pytest.mark.slow
def test_following_a_clip_shows_the_results_that_are_scored(data):
    clip = Clip(find_sequences([data])[0], "vanish")
    (scored,) = run_clip(clip, {"edge": configured(TrackerConfig())})
    steps = list(follow(clip, Tracker()))
    np.testing.assert_array_equal([result.box or [np.nan] * 4 for _, result in steps], scored.boxes[1:])
    np.testing.assert_array_equal([sample.truth or [np.nan] * 4 for sample, _ in steps], scored.truth[1:])


@pytest.mark.slow
def test_the_contributing_guides_example_runs(data, tmp_path, monkeypatch, capsys):
    guide = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text()
    (tmp_path / "OTB100").symlink_to(data)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    assert len(capsys.readouterr().out.splitlines()) == 2 * 44
