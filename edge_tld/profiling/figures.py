"""From a trial's samples to its figures, in the form that the JSON file has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge_tld.profiling.plan import STAGES, Samples, Trial
from edge_tld.service.health import Health
from edge_tld.sources.names import without_secrets

STATES = ("tracking", "searching")
HISTOGRAM_EDGES_MS = (0, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200, 500)
_KEPT_WAITING = 1.25  # the work's time on the clock, over all time on the processor
_LEAST_CAMERA_SHARE = 0.95  # of the wanted rate


def summarise(
    trial: Trial, samples: Samples, readings: Sequence[Health], start_seconds: float, compile_seconds: float | None
) -> dict[str, Any]:
    rows, wanted = samples.rows, trial.camera.frame_rate
    states = {name: _state(rows[rows["searching"] == (name == "searching")], wanted) for name in STATES}
    temperatures = [reading.temperature_c for reading in readings if reading.temperature_c is not None]
    throttlings = [reading.throttling for reading in readings if reading.throttling is not None]
    shortfall = _shortfall(states, samples.camera_fps, wanted)
    seconds_of_video = samples.seconds if samples.camera_fps else len(rows) / wanted  # a recording may be slow to draw
    return {
        "source": without_secrets(trial.source),
        "preset": trial.tracker.name,
        "frame_size": list(samples.frame_size),
        "pixel_format": samples.pixel_format,
        "wanted_fps": wanted,
        "holds": shortfall is None,
        "shortfall": shortfall,
        "fps": round(len(rows) / samples.seconds, 1),
        "dropped": samples.dropped,
        **states,
        "selection_ms": _ms(samples.selection_seconds),
        "start_s": round(start_seconds, 2),
        "compile_s": compile_seconds and round(compile_seconds, 1),
        "cpu_percent": round(100 * samples.cpu_seconds / seconds_of_video, 1),
        "kept_waiting": bool(rows["tracker"].sum() + rows["send"].sum() > _KEPT_WAITING * samples.cpu_seconds),
        "memory_mb": max(reading.memory_mb for reading in readings),
        "tracker_mb": round(samples.tracker_bytes / 2**20, 2),
        "temperature_c": {"first": temperatures[0], "highest": max(temperatures)} if temperatures else None,
        "throttling": sorted({cause for one in throttlings for cause in one.now}) if throttlings else None,
    }


def _state(rows: np.ndarray, wanted_fps: float) -> dict[str, Any] | None:
    if not len(rows):
        return None
    work = rows["tracker"].astype(float) + rows["send"]
    second = min(round(wanted_fps), len(work))
    worst_second = np.convolve(work, np.ones(second) / second, "valid").max()
    stages = {name: rows[name].mean() for name in STAGES}
    stages |= {"other": rows["tracker"].mean() - sum(stages.values()), "send": rows["send"].mean()}
    counts, _ = np.histogram(1000 * rows["latency"].clip(0), [*HISTOGRAM_EDGES_MS, np.inf])
    return {
        "frames": len(rows),
        "possible_fps": {"mean": round(1 / float(work.mean())), "worst_second": round(1 / float(worst_second))},
        "work_ms": _spread(work),
        "latency_ms": _spread(rows["latency"]),
        "stage_ms": {name: _ms(seconds) for name, seconds in stages.items()},
        "latency_histogram": [[edge, count] for edge, count in zip(HISTOGRAM_EDGES_MS, counts.tolist(), strict=True)],
    }


def _shortfall(states: dict[str, Any], camera_fps: float | None, wanted_fps: float) -> str | None:
    """Why the wanted rate is not held, if it is not."""
    for name, state in states.items():
        if state is None:
            return f"no frame was measured while {name}"
        if (possible := state["possible_fps"]["worst_second"]) < wanted_fps:
            return f"its worst second of {name} allows {possible} FPS"
        if state["work_ms"]["p99"] > 1000 / wanted_fps:
            return f"over 1% of frames are late while {name}"
    if camera_fps is not None and camera_fps < _LEAST_CAMERA_SHARE * wanted_fps:
        return f"the camera gives {camera_fps:.1f} FPS"
    return None


def _spread(seconds: np.ndarray) -> dict[str, float]:
    middle, high = np.percentile(seconds, [50, 99])
    return {"mean": _ms(seconds.mean()), "p50": _ms(middle), "p99": _ms(high), "worst": _ms(seconds.max())}


def _ms(seconds: float) -> float:
    return round(1000 * float(seconds), 3)
