import subprocess
import sys

import psutil
import pytest

from edge_tld.service.health import HealthMeter, Throttling, temperature, throttling


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def make(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return tmp_path

    return make


def test_a_machine_without_sensors_says_so(sysfs):
    assert (temperature(sysfs({})), throttling(sysfs({}))) == (None, None)


def test_the_processors_zone_is_chosen_and_dead_ones_are_passed_over(sysfs):
    zones = [("AO-therm", 50000), ("cpu-idle-thermal", ""), ("CPU-therm", 61250)]
    files = {
        f"class/thermal/thermal_zone{number}/{name}": value
        for number, zone in enumerate(zones)
        for name, value in zip(("type", "temp"), zone, strict=True)
    }
    assert temperature(sysfs(files)) == 61.25


def test_the_pis_flags_come_from_sysfs_or_vcgencmd(sysfs):
    root = sysfs({"bin/vcgencmd": "#!/bin/sh\necho throttled=0x50000"})
    (root / "bin/vcgencmd").chmod(0o755)
    assert throttling(root) == Throttling((), ("under-voltage", "throttled"))
    sysfs({"devices/platform/soc/soc:firmware/get_throttled": "a0008"})
    assert throttling(root) == Throttling(("soft temperature limit",), ("frequency capped", "soft temperature limit"))


def test_an_orin_reports_over_current_and_cooling(sysfs):
    files = {
        "class/hwmon/hwmon2/name": "soctherm_oc",
        "class/hwmon/hwmon2/oc3_event_cnt": 7,
        "class/thermal/cooling_device0/type": "cpufreq-cpu0",
        "class/thermal/cooling_device0/cur_state": 2,
        "class/thermal/cooling_device1/type": "pwm-fan",
        "class/thermal/cooling_device1/cur_state": 1,
    }
    assert throttling(sysfs(files)) == Throttling(("throttled",), ("throttled", "over-current"))
    assert throttling(sysfs({"class/thermal/cooling_device0/cur_state": 0})) == Throttling((), ("over-current",))


def test_memory_and_load_include_children():
    meter = HealthMeter()
    hog = "held = b'x' * 60 * 2**20; sum(range(10**6)); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hog], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        health = meter.read()
        child.communicate(b"\n")
    assert health.memory_mb > psutil.Process().memory_info().rss / 2**20 + 55
    assert health.cpu_percent > 0
