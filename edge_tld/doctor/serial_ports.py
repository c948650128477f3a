"""Whether a serial port is there, may be used, and is free of a console."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from edge_tld.doctor import Finding
from edge_tld.doctor.installation import Account, ask_systemd

KERNEL_COMMAND_LINE = Path("/proc/cmdline")
_RASPI_CONFIG = "on a Pi: sudo raspi-config, Interface Options, Serial Port; login shell no, hardware yes; reboot"


def check_serial_port(path: Path, account: Account) -> Iterator[Finding]:
    faults = [Finding("FAULT", "serial port", f"{path} {text}", fix) for text, fix in _faults(path, account)]
    yield from faults or [Finding("ok", "serial port", f"{path} may be used, and has no console on it")]
    if path.name == "serial0" and path.resolve().name == "ttyAMA10":
        fix = "for pins 8 and 10, put dtparam=uart0=on in /boot/firmware/config.txt, reboot, and use /dev/ttyAMA0"
        yield Finding("note", "serial port", f"{path} is the Pi 5's small debug socket", fix)


def _faults(path: Path, account: Account) -> Iterator[tuple[str, str]]:
    if not path.exists():
        is_usb = re.search("USB|ACM|by-", str(path))
        yield "does not exist", "plug it in; this lists adapters: ls /dev/serial/by-id" if is_usb else _RASPI_CONFIG
        return
    if not path.is_char_device():
        yield "is not a device", "name a port such as /dev/serial0 or /dev/ttyUSB0"
        return
    port = path.resolve().name
    consoles = re.findall(r"\bconsole=(\w+)", KERNEL_COMMAND_LINE.read_text(errors="replace"))
    if port in consoles or path.name in consoles:
        yield "is the kernel's console", f"remove its console= from the kernel's command line ({_RASPI_CONFIG})"
    # A login prompt takes the port's permissions too, so until it is gone they say nothing.
    logins = [f"serial-getty@{port}", *(["nvgetty"] if port.startswith("ttyTHS") else [])]
    if login := next((unit for unit in logins if ask_systemd("is-active", unit) == "active"), None):
        yield "has a login prompt on it", f"sudo systemctl mask --now {login}, then reboot"
    elif not account.may_write(path):
        if path.stat().st_mode & 0o060 == 0o060:
            fix = f"sudo usermod -aG {path.group()} {account.name}, then reboot"
        else:
            fix = f'add the udev rule KERNEL=="{port}", GROUP="dialout", MODE="0660", then reboot'
        yield f"may not be used by {account.name}", fix
