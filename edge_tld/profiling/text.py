"""Figures as plain ASCII within 80 columns, which any SSH client or serial console shows."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from edge_tld.profiling.figures import STATES

Figures = dict[str, Any]

WIDTH = 79
_LABEL, _COLUMN, _BAR = 23, 28, 18
SWEEP_HEADING = (
    "                       tracking, ms    searching, ms   worst\n"
    "preset    size          p50     p99     p50     p99  s, FPS  CPU %    MB  holds"
)


def details(trial: Figures) -> str:
    """Everything about one trial, with tracking and searching side by side."""
    sections = _speed(trial), _stages(trial), _histogram(trial), _board(trial)
    title = _wrapped(f"{trial['preset']} on {trial['source']}, {_size(trial)} {trial['pixel_format']}")
    return "\n\n".join([title, *("\n".join(lines) for lines in sections)])


def sweep_row(trial: Figures) -> str:
    states = [trial[name] for name in STATES]
    times = "".join(
        f"{state['work_ms'][key]:8.2f}" if state else f"{'-':>8}" for state in states for key in ("p50", "p99")
    )
    possible = min(state["possible_fps"]["worst_second"] for state in states if state)
    return (
        f"{trial['preset']:<10}{_size(trial):<9}{times}{possible:8}{trial['cpu_percent']:7.1f}"
        f"{trial['memory_mb']:6.0f}  {'yes' if trial['holds'] else 'NO'}"
    )


def conclusion(trials: Sequence[Figures]) -> str:
    """Which trials hold the wanted rate, and why the others do not."""
    rate = f"{trials[0]['wanted_fps']:g} FPS"
    holding = [_name(trial) for trial in trials if trial["holds"]]
    lines = [f"Holds {rate}: {', '.join(holding)}."] if holding else []
    lines += [f"Does not hold {rate}: {_name(one)}, as {one['shortfall']}." for one in trials if not one["holds"]]
    if causes := sorted({cause for trial in trials for cause in trial["throttling"] or ()}):
        lines.append(f"The board was held back ({', '.join(causes)}): see `edge-tld doctor`, then measure again.")
    if any(trial["kept_waiting"] for trial in trials):
        lines.append("These times include waiting for a core that other programs were using.")
    return "\n".join(map(_wrapped, lines))


def _speed(trial: Figures) -> Iterator[str]:
    def spread(times: dict[str, float]) -> str:
        return f"{times['p50']:7.2f}{times['p99']:8.2f}{times['worst']:8.2f}"

    yield _line("", *(f"{name}, {trial[name]['frames'] if trial[name] else 0} frames" for name in STATES))
    yield _line("Milliseconds", *["    p50     p99   worst"] * 2)
    yield _pair("  work for a frame", trial, lambda state: spread(state["work_ms"]))
    yield _pair("  capture to send", trial, lambda state: spread(state["latency_ms"]))
    yield "Possible FPS"
    yield _pair("  on average", trial, lambda state: f"{state['possible_fps']['mean']:7}")
    yield _pair("  in the worst second", trial, lambda state: f"{state['possible_fps']['worst_second']:7}")


def _stages(trial: Figures) -> Iterator[str]:
    def cell(times: dict[str, float], stage: str) -> str:
        return f"{times[stage]:7.3f} {'#' * round(_BAR * times[stage] / sum(times.values()))}"

    yield "Stage, mean ms"
    for stage in (trial["tracking"] or trial["searching"])["stage_ms"]:
        yield _line(f"  {stage}", *(cell(trial[name]["stage_ms"], stage) if trial[name] else "" for name in STATES))


def _histogram(trial: Figures) -> Iterator[str]:
    def cell(counts: list[int], row: int) -> str:
        return f"{counts[row]:7} {'#' * math.ceil(_BAR * counts[row] / max(counts))}" if counts[row] else ""

    edges = [edge for edge, _ in (trial["tracking"] or trial["searching"])["latency_histogram"]]
    columns = [[n for _, n in trial[name]["latency_histogram"]] if trial[name] else [0] * len(edges) for name in STATES]
    used = [row for row, counts in enumerate(zip(*columns, strict=True)) if any(counts)]
    yield "Capture to send, frames"
    for row in range(used[0], used[-1] + 1):
        reach = f"to {edges[row + 1]:g} ms" if row + 1 < len(edges) else "ms or more"
        yield _line(f"  {edges[row]:>3g} {reach}", *(cell(counts, row) for counts in columns))


def _board(trial: Figures) -> Iterator[str]:
    heat, causes, compiling = trial["temperature_c"], trial["throttling"], trial["compile_s"]
    once = f", after compiling once for {compiling:.0f} s" if compiling else ""
    rows = {
        "measured at": f"{trial['fps']:.1f} frames a second, {trial['dropped']} dropped",
        "start-up": f"{trial['start_s']:.1f} s to the first report{once}",
        "selection": f"{trial['selection_ms']:.1f} ms",
        "processor": f"{trial['cpu_percent']:.1f}% of one core",
        "memory": f"{trial['memory_mb']:.0f} MB, of which the tracker's buffers are {trial['tracker_mb']:.1f}",
        "temperature": f"{heat['first']:.0f} C at first, {heat['highest']:.0f} C at most" if heat else "unknown",
        "throttling": "unknown" if causes is None else ", ".join(causes) or "none",
    }
    return (f"{name:<13}{text}" for name, text in rows.items())


def _pair(label: str, trial: Figures, cell: Callable[[Figures], str]) -> str:
    return _line(label, *(cell(trial[name]) if trial[name] else "" for name in STATES))


def _line(label: str, *cells: str) -> str:
    return (label.ljust(_LABEL) + "".join(cell.ljust(_COLUMN) for cell in cells)).rstrip()


def _name(trial: Figures) -> str:
    return f"{trial['preset']} at {_size(trial)}"


def _size(trial: Figures) -> str:
    return "x".join(map(str, trial["frame_size"]))


def _wrapped(line: str) -> str:
    return textwrap.fill(line, WIDTH, subsequent_indent="  ", break_on_hyphens=False)
