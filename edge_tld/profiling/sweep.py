"""The trials in turn, printed as each ends and kept as JSON."""

from __future__ import annotations

import json
import logging
import os
import platform
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from edge_tld.profiling import text
from edge_tld.profiling.plan import Trial
from edge_tld.profiling.supervisor import measure

log = logging.getLogger(__name__)

_BOARD_NAME = Path("/proc/device-tree/model")


def run_sweep(trials: Sequence[Trial], say: Callable[[str], None], keep: Callable[[str], None]) -> None:
    """`keep` is given the JSON of the trials that were finished, even if a later one fails or is interrupted."""
    machine, results = _machine(), []
    log.info("measuring for %.0f s%s", trials[0].seconds, f" each, {len(trials)} times" if len(trials) > 1 else "")
    try:
        for trial in trials:
            results.append(measure(trial))
            if len(trials) > 1 and len(results) == 1:
                say(text.SWEEP_HEADING)
            say(text.sweep_row(results[-1]) if len(trials) > 1 else text.details(results[-1]))
    finally:
        if results:
            keep(json.dumps({"v": 1, "machine": machine, "trials": results}))
    say(f"\n{text.conclusion(results)}")


def _machine() -> dict[str, Any]:
    return {
        "board": _BOARD_NAME.read_text(errors="replace").rstrip("\0") if _BOARD_NAME.exists() else None,
        "architecture": platform.machine(),
        "cores": os.cpu_count(),
        "load": round(os.getloadavg()[0], 2),
        "python": platform.python_version(),
        **{package: version(package) for package in ("numpy", "numba")},
    }
