"""Memory, processor load, heat and throttling of this process and its board."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

SYSFS = Path("/sys")
PI_THROTTLE_BITS = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")
PI_SINCE_BOOT_SHIFT = 16


@dataclass(frozen=True)
class Throttling:
    """What holds the processor back, in words."""

    now: tuple[str, ...] = ()
    since_boot: tuple[str, ...] = ()


@dataclass(frozen=True)
class Health:
    memory_mb: float  # resident, children included
    cpu_percent: float  # of one core since the previous reading, children included
    temperature_c: float | None  # None where the board does not say
    throttling: Throttling | None


class HealthMeter:
    """A reading takes milliseconds, so take it off the tracking thread."""

    def __init__(self, pid: int | None = None) -> None:
        """Of this process, unless another is named."""
        self._process = psutil.Process(pid)
        self._read_at, self._cpu_seconds = time.monotonic(), self._usage()[1]

    def read(self) -> Health:
        now, (resident, cpu_seconds) = time.monotonic(), self._usage()
        load = max(cpu_seconds - self._cpu_seconds, 0.0) / max(now - self._read_at, 1e-3)
        self._read_at, self._cpu_seconds = now, cpu_seconds
        return Health(round(resident / 2**20, 1), round(100 * load, 1), temperature(), throttling())

    def _usage(self) -> tuple[int, float]:
        resident, cpu_seconds = 0, 0.0
        for process in (self._process, *self._process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):  # a child may end meanwhile
                times = process.cpu_times()
                cpu_seconds += times.user + times.system + times.children_user + times.children_system
                resident += process.memory_info().rss
        return resident, cpu_seconds


def temperature(sysfs: Path = SYSFS) -> float | None:
    """The processor's temperature in °C. psutil is no help here: it fails on an Orin's powered-down zones."""
    for zone in sorted(sysfs.glob("class/thermal/thermal_zone*")):
        kind = _read(zone / "type").lower()
        if ("cpu" in kind or kind == "x86_pkg_temp") and (millidegrees := _number(zone / "temp")) is not None:
            return millidegrees / 1000
    return None


def throttling(sysfs: Path = SYSFS) -> Throttling | None:
    """What the Pi's firmware or the kernel reports, or None on a machine that reports nothing."""
    flags = _pi_flags(sysfs)
    if flags is not None:
        return Throttling(_pi_causes(flags), _pi_causes(flags >> PI_SINCE_BOOT_SHIFT))
    under_voltage = _counts(sysfs, "class/hwmon/*/name", "rpi_volt", "in0_lcrit_alarm")
    slowed = _counts(sysfs, "class/thermal/cooling_device*/type", "cpufreq", "cur_state")
    over_current = _counts(sysfs, "class/hwmon/*/name", "soctherm_oc", "oc*_event_cnt")
    if not (under_voltage or slowed or over_current):
        return None
    now = ("under-voltage",) * any(under_voltage) + ("throttled",) * any(slowed)
    return Throttling(now, now + ("over-current",) * any(over_current))


def _pi_flags(sysfs: Path) -> int | None:
    for path in sysfs.glob("devices/platform/soc*/*firmware/get_throttled"):
        if (flags := _number(path, base=16)) is not None:
            return flags
    if shutil.which("vcgencmd") is None:
        return None
    try:
        answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=1, check=True)
        return int(answer.stdout.partition("=")[2], 16)
    except (OSError, subprocess.SubprocessError, ValueError):
        return None


def _pi_causes(flags: int) -> tuple[str, ...]:
    return tuple(cause for bit, cause in enumerate(PI_THROTTLE_BITS) if flags >> bit & 1)


def _counts(sysfs: Path, labels: str, wanted: str, attributes: str) -> list[int]:
    """The attributes of each device whose label contains `wanted`."""
    devices = [label.parent for label in sysfs.glob(labels) if wanted in _read(label)]
    return [count for device in devices for path in device.glob(attributes) if (count := _number(path)) is not None]


def _number(path: Path, base: int = 10) -> int | None:
    try:
        return int(_read(path), base)
    except ValueError:
        return None


def _read(path: Path) -> str:
    # Unbuffered, because a powered-down sensor answers EAGAIN, which a text reader turns into a TypeError.
    try:
        with path.open("rb", buffering=0) as file:
            return (file.read(256) or b"").decode(errors="replace")
    except OSError:
        return ""
