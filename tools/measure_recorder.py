"""What the flight recorder costs, and how closely a replay follows its flight.

python -m tools.measure_recorder cost VIDEO X,Y,W,H    the real service at the video's pace, with and without [record]
python -m tools.measure_recorder agreement DATA        each sequence of a benchmark, recorded and then replayed
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import psutil

from edge_tld.evaluation.layouts import find_sequences
from edge_tld.replay.runner import replay
from edge_tld.service.runner import run
from edge_tld.service.video.flights import MEGABYTE, size_of
from edge_tld.settings.config import load_config

ROUNDS = 3
SECONDS = 10.0


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("video")
@click.argument("box")
def cost(video, box):
    rounds = [[watch_a_run(video, box, recording) for recording in (False, True)] for _ in range(ROUNDS)]
    print(f"median of {ROUNDS} runs".ljust(28) + "without".rjust(10) + "with".rjust(10))
    for name in rounds[0][0]:
        medians = (statistics.median(runs[column][name] for runs in rounds) for column in (0, 1))
        print(f"{name:<28}" + "".join(f"{median:10.3g}" for median in medians))


def watch_a_run(video, box, recording):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "run.toml").write_text(f"[record]\nenabled = {json.dumps(recording)}\nfolder = '{name}'\n")
        command = [sys.executable, "-m", "edge_tld", "run", "--realtime", f"--source={video}", f"--box={box}"]
        command.append(f"--config={folder / 'run.toml'}")
        with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as service:
            reports = [json.loads(service.stdout.readline())]
            began, before = time.monotonic(), sum(service.cpu_times()[:2])
            while time.monotonic() < began + SECONDS:
                reports.append(json.loads(service.stdout.readline()))
            spent, memory = sum(service.cpu_times()[:2]) - before, service.memory_info().rss
            service.terminate()
            service.communicate()
        size = sum(map(size_of, folder.glob("flight-*")))
    return {
        "frames a second": len(reports) / SECONDS,
        "processor, ms a frame": 1000 * spent / len(reports),
        "resident memory, MB": memory / 2**20,
        "age of a report, p50 ms": np.percentile([report["age_ms"] for report in reports], 50),
        "age of a report, p99 ms": np.percentile([report["age_ms"] for report in reports], 99),
        "MB a minute": size / MEGABYTE * 60 / SECONDS,
    }


@main.command()
@click.argument("data", type=Path, nargs=-1)
@click.option("--lossless", is_flag=True)
def agreement(data, lossless):
    rows = []
    for sequence in find_sequences(data):
        if sequence.present[0] == 0 and sequence.first is None:
            rows.append(record_and_replay(sequence, lossless))
            print(f"{sequence.name:<32} {rows[-1][0]:6.1f}% of {rows[-1][1]:5} frames, {rows[-1][2]:.2f} bits a pixel")
    shares, frames, bits = np.array(rows).T
    print(f"the flight's state in {np.average(shares, weights=frames):.1f}% of {frames.sum():.0f} frames")
    print(f"mean of the sequences: {shares.mean():.1f}%")
    print(f"at least 95% on {(shares >= 95).sum()} of {len(rows)} sequences, and {shares.min():.1f}% on the worst")
    print(f"bits a pixel: median {np.median(bits):.2f}, from {bits.min():.2f} to {bits.max():.2f}")


def record_and_replay(sequence, lossless):
    with tempfile.TemporaryDirectory() as name:
        flags = {"source": str(sequence.footage), "box": sequence.truth[0].tolist(), "outputs": [f"{name}/flown.jsonl"]}
        run(
            load_config(None, {**flags, "record": {"enabled": True, "folder": name, "lossless": lossless}}),
            lambda: False,
        )
        (flight,) = Path(name).glob("flight-*")
        summary = replay(flight, lambda: False, outputs=[f"{name}/replayed.jsonl"])
        reports = Path(name, "flown.jsonl").read_text().splitlines()
        pixels = len(reports) * np.prod(json.loads(reports[0])["frame_size"])
        return float(re.search(r"([\d.]+)%", summary[1])[1]), len(reports), 8 * size_of(flight) / pixels


if __name__ == "__main__":
    main()
