"""The kernel cache, power and heat."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from edge_tld.doctor import Finding
from edge_tld.doctor.installation import Account
from edge_tld.service.health import Throttling
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.kernel_cache import cache_directory, is_warm

HOT_CELSIUS = 80  # a Pi slows down from here
_LEAST_FREE_MB = 50
_POWER_CAUSES = ("under-voltage", "over-current")
_BETTER_SUPPLY = "use a 5 V supply of its own (3 A; 5 A for a Pi 5) and short, thick wires; on a Jetson, see nvpmodel"


def check_cache(config: TrackerConfig, account: Account, root: Path | None) -> Finding:
    """`root` is the service's cache, where it differs from this user's."""
    if root is not None:
        os.environ["EDGE_TLD_CACHE_DIR"] = str(root)
    directory = cache_directory()
    nearest = next(folder for folder in (directory, *directory.parents) if os.access(folder, os.F_OK))
    if nearest == directory and is_warm(config):
        return Finding("ok", "cache", f"the kernels are compiled, in {directory}")
    if not (nearest.is_dir() and account.may_write(nearest)):
        fix = "run sudo tools/install.sh again" if root else "set EDGE_TLD_CACHE_DIR to a folder of your own"
        return Finding("FAULT", "cache", f"{nearest} cannot be written, so every start compiles for minutes", fix)
    if (free := shutil.disk_usage(nearest).free // 2**20) < _LEAST_FREE_MB:
        return Finding("FAULT", "cache", f"only {free} MB are free in {nearest}", f"free {_LEAST_FREE_MB} MB or more")
    fix = "start the tracker once before flying, and let it finish"
    return Finding("note", "cache", "the kernels are not compiled yet, which takes minutes on a board", fix)


def check_power(throttling: Throttling | None) -> Finding:
    if throttling is None:
        return Finding("ok", "power", "this machine does not report it")
    for cause in _POWER_CAUSES:
        if cause in throttling.now + throttling.since_boot:
            when = "now" if cause in throttling.now else "since boot"
            return Finding("FAULT", "power", f"{cause} {when}", _BETTER_SUPPLY)
    return Finding("ok", "power", "no fault since boot")


def check_heat(celsius: float | None, throttling: Throttling | None) -> Finding:
    reading = "this machine does not report it" if celsius is None else f"{celsius:.0f} C"
    fix = "fit a heatsink, and let air reach it"
    # A weak supply slows the processor too, and has a finding of its own.
    if throttling is None or set(_POWER_CAUSES) & set(throttling.now + throttling.since_boot):
        throttling = Throttling()
    if throttling.now or (celsius or 0) >= HOT_CELSIUS:
        return Finding("FAULT", "heat", f"{reading}: {', '.join(throttling.now) or 'too hot'}", fix)
    if throttling.since_boot:
        return Finding("note", "heat", f"{reading}, but since boot: {', '.join(throttling.since_boot)}", fix)
    return Finding("ok", "heat", reading)
