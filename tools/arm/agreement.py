"""Does the emulated Pi track as this machine does? python -m tools.arm.agreement FOLDER [PRESET...]

FOLDER is a benchmark sequence, or holds several, as for `edge-tld eval`. Tracking is chaotic: the two processors
round differently, and a small difference can grow. So the scores are compared, and the boxes are only shown.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from edge_tld import Box

PYTHONS = {"here": sys.executable, "aarch64": Path(__file__).with_name("python.sh")}
MOST_DIFFERENCE = 0.02  # in AUC


def evaluate(python, folder, presets, output):
    """Each sequence's and preset's AUC and boxes."""
    choices = [f"--preset={preset}" for preset in presets]
    command = [python, "-m", "edge_tld", "eval", folder, *choices, "--output", output]
    if failure := subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        sys.exit(failure)
    with (output / "results.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "sequence"]
    return {
        (row["name"], row["tracker"]): (
            float(row["auc"]),
            np.loadtxt(output / "boxes" / row["tracker"] / f"{row['name']}.txt", delimiter=",", ndmin=2),
        )
        for row in rows
    }


def likeness(ours, theirs):
    """Two boxes' overlap; 1 if neither side gave one, and 0 if only one did."""
    missing = np.isnan([ours[0], theirs[0]])
    return float(missing.all()) if missing.any() else Box(*ours).overlap(Box(*theirs))


def main(folder, *presets):
    with tempfile.TemporaryDirectory() as work:
        here, there = (evaluate(python, folder, presets, Path(work, name)) for name, python in PYTHONS.items())
    print(f"{'sequence':<24}{'preset':<10}frames  AUC here  aarch64  overlap of their boxes")
    for (name, preset), (auc, boxes) in here.items():
        their_auc, their_boxes = there[name, preset]
        overlap = np.mean(list(map(likeness, boxes, their_boxes)))
        print(f"{name:<24}{preset:<10}{len(boxes):6}{auc:10.3f}{their_auc:9.3f}{overlap:9.3f}")
    difference = max(abs(here[run][0] - there[run][0]) for run in here)
    print(f"largest difference in AUC: {difference:.3f} (limit {MOST_DIFFERENCE})")
    return 0 if difference <= MOST_DIFFERENCE else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
