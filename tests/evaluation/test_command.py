"""`edge-tld eval` and the comparison script, as a user runs them."""

import csv
import re
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from click.testing import CliRunner

from edge_tld.cli.eval import command
from tests.evaluation.benchmarks import benchmark_of, write_otb, write_scene
from tools.compare_trackers import peer

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/evaluation.md").read_text()


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_scene(tmp_path / "OTB100/Girl")


def test_the_manuals_example_tracks(benchmark):
    Path("attributes.csv").write_text(re.search(r"```csv\n(.*?)```", MANUAL, re.DOTALL)[1])
    example = re.search(r"^edge-tld eval (.*--plot.*)$", MANUAL, re.MULTILINE)[1]
    result = CliRunner().invoke(command, shlex.split(example), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    rows = list(csv.DictReader(Path("results/results.csv").read_text().splitlines()))
    assert float(rows[0]["aor"]) > 0.6
    assert {row["name"] for row in rows} >= {"Girl", "OCC", "all"}
    assert Path("results/plots/overlap/Girl.png").exists()


def test_the_manuals_trial_runs_from_each_start_with_a_calibration(benchmark):
    example = re.search(r"^edge-tld eval (.*--trial.*)$", MANUAL, re.MULTILINE)[1]
    result = CliRunner().invoke(command, shlex.split(example), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert re.search(r"lean: mean.*\| 0\.\d+ ±0\.\d+", result.output)
    assert re.search(r"\| edge +\| [\d.]+ to [\d.]+ +\| \d+", result.output)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("good --output good", 2, "already holds files"),
        ("good --output one --output two", 2, "--output is given 2 times"),
        ("good --plot", 2, "--plot needs --output"),
        ("good --preset best", 2, "'best' is not one of"),
        ("good --rate fast", 2, "'fast' is not a valid float"),
        ("good --rate good=nan", 2, "a rate is 0.1 to 1000"),
        ("good --rate uav*=10", 2, "'uav*' fits no sequence"),
        ("good --only god", 2, "'god' fits no sequence"),
        ("good --tuning good/groundtruth_rect.txt", 2, "must map parameters' names to numbers"),
        ("good --tuning typo.json", 2, "unknown parameter 'serch.windows'"),
        ("good bad --output out", 2, "line 1: expected four numbers"),
        ("good --output good/groundtruth_rect.txt/out", 1, "Not a directory"),
        ("damaged", 1, "left out of the means: damaged"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(tmp_path, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(tmp_path)
    write_otb(tmp_path / "good")
    write_otb(tmp_path / "bad", "1,2,3\n")
    (write_otb(tmp_path / "damaged") / "img/0002.png").write_text("")
    (tmp_path / "typo.json").write_text('{"serch.windows": 0}')
    before = set(tmp_path.rglob("*"))
    result = CliRunner().invoke(command, arguments.split(), catch_exceptions=False)
    assert result.exit_code == status
    assert cause in result.output
    assert set(tmp_path.rglob("*")) == before


def test_help_loads_no_compiler():
    code = "import sys, edge_tld.cli.eval; print({'numba', 'cv2', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_one_of_opencvs_trackers_goes_through_the_same_evaluation(benchmark):
    # MIL is the one tracker that needs neither the contrib build nor a model file.
    benchmark_of(benchmark).run({"mil": peer(cv2.TrackerMIL.create)}, Path("out"))
    row, _ = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    assert float(row["aor"]) > 0.5
    assert row["tracked"] == "30"
