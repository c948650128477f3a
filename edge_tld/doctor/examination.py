"""Every check, in the order in which faults are best fixed."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from edge_tld.doctor import Finding, installation
from edge_tld.doctor.autopilot import check_autopilot
from edge_tld.doctor.board import check_cache, check_heat, check_power
from edge_tld.doctor.camera import check_running_camera, check_source
from edge_tld.doctor.installation import JOIN_GROUP, NAME, Account, ask_systemd
from edge_tld.doctor.serial_ports import check_serial_port
from edge_tld.service import health
from edge_tld.service.control import client
from edge_tld.settings.config import ConfigError, load_config

_RESTART = f"sudo systemctl restart {NAME}"


def examine(path: Path | None, flags: Mapping[str, Any]) -> Iterator[Finding]:
    """Without a file or flags, the subject is the service: the one that is running, or else the installed one."""
    about_service = path is None and not any(flags.values())
    installed = installation.UNIT.exists() and path in (None, installation.CONFIG)
    if installed:
        path, about_service = installation.CONFIG, not any(flags.values())
    status = _service_status() if about_service else None
    yield from _check_configured(path, flags, status, installed)
    if installed and about_service:
        yield from _check_unit(status)
    throttling = health.throttling()
    yield check_power(throttling)
    yield check_heat(health.temperature(), throttling)


def _service_status() -> dict[str, Any] | None:
    try:
        return client.ask({"command": "status"})
    except client.ControlError:
        return None


def _check_configured(
    path: Path | None, flags: Mapping[str, Any], status: dict[str, Any] | None, installed: bool
) -> Iterator[Finding]:
    if installed and installation.CONFIG.exists() and not os.access(installation.CONFIG, os.R_OK):
        yield Finding("FAULT", "configuration", f"you are not in the group {NAME}, so cannot read {path}", JOIN_GROUP)
        return
    try:
        config = load_config(path, flags)
    except ConfigError as error:
        for fault in str(error).splitlines():
            yield Finding("FAULT", "configuration", fault, "correct it, then run this again to check the rest")
        return
    if path and status and time.time() - status["uptime_s"] < path.stat().st_mtime < time.time():
        yield Finding("note", "configuration", f"{path} has changed since the service started", _RESTART)
    else:
        yield Finding("ok", "configuration", str(path or "no file, so the defaults"))

    yield check_running_camera(status) if status else check_source(config.source, config.camera)
    account = Account.of_service() if installed else Account.own()
    for spec in config.outputs:
        if spec.transport == "serial" and spec.path is not None:
            yield from check_serial_port(spec.path, account)
    yield from check_autopilot(config, status)
    for link in status["links"] if status else ():
        if link["fault"]:
            yield Finding("FAULT", "output", f"{link['name']}: {link['fault']}", "check its wiring, address or disk")
    yield check_cache(config.tracker, account, installation.CACHE if installed else None)


def _check_unit(status: dict[str, Any] | None) -> Iterator[Finding]:
    state = ask_systemd("is-active", NAME)
    if status is not None and state == "active":
        yield Finding("ok", "service", f"running, and {status['state']}")
    elif state == "inactive":
        yield Finding("FAULT", "service", "stopped", f"sudo systemctl start {NAME}")
    else:
        yield Finding("FAULT", "service", f"{state}, and not answering", f"see why: journalctl -u {NAME} -n 20")
    if ask_systemd("is-enabled", NAME) != "enabled":
        yield Finding("FAULT", "service", "will not start at boot", f"sudo systemctl enable {NAME}")
