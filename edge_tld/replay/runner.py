"""Assembles a replay. It takes only the tracker's settings from a configuration, so it can steer nothing."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from edge_tld.faults import describe
from edge_tld.replay.findings import Findings
from edge_tld.replay.flight import Flight, LoadLine
from edge_tld.replay.page import page_of
from edge_tld.replay.source import FlightSource
from edge_tld.service.control.command_queue import CommandQueue
from edge_tld.service.runner import run
from edge_tld.service.video.recorder import recorded_settings
from edge_tld.settings.config import ConfigError, load_config
from edge_tld.sources.base import CutShortError
from edge_tld.target_file import read_target, write_target
from edge_tld.tracking.config import TrackerConfig

log = logging.getLogger(__name__)

REPLAYED_SETTINGS = ("preset", "tracker", "selection", "lens")


def replay(
    path: Path,
    should_stop: Callable[[], bool],
    *,
    config_path: Path | None = None,
    preset: str | None = None,
    outputs: Sequence[str] = (),
    render: Path | None = None,
) -> list[str]:
    """Returns the summary. An output that is a folder gets the page. Raises what `run` does."""
    flight = Flight(path)
    folders = [Path(output).expanduser() for output in outputs if _names_a_folder(output)]
    links = [output for output in outputs if not _names_a_folder(output)]
    config = load_config(None, {**_settings(flight, config_path, preset), "outputs": links or None})
    if any(link.format == "mavlink" for link in config.outputs):
        raise ConfigError("a replay cannot be sent as MAVLink, because a vehicle would take it for the present")
    pages = [folder / f"{flight.path.name}.html" for folder in folders]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)

    queue = CommandQueue()
    with (
        tempfile.TemporaryDirectory() as targets,
        contextlib.closing(FlightSource(flight, Path(targets), queue.submit)) as source,
    ):
        _rebuild_targets(flight, config.tracker, Path(targets))
        findings = Findings(flight, source, illustrated=bool(pages))
        try:
            run(config, should_stop, render, source=source, commands=queue, sinks=[findings])
        except CutShortError as error:  # what there is may be all that is left of a crash
            log.warning("%s", error)
    if not findings.moments:
        return []
    for page in pages:
        page.write_text(page_of(findings, flight.path.name), encoding="utf-8", errors="replace")
    losses = [*map(str, findings.losses), *(f"in flight, {loss}" for loss in findings.flown_losses)]
    return [*findings.summary(), *losses, *(f"look at {page}" for page in pages)]


def _names_a_folder(output: str) -> bool:
    if output.strip() == "-" or "://" in output:
        return False
    path = Path(output).expanduser()
    return output.endswith("/") or path.is_dir() or not path.suffix[1:2].isalpha()


def _settings(flight: Flight, config_path: Path | None, preset: str | None) -> Mapping[str, Any]:
    settings = flight.settings
    if config_path is not None:
        settings = recorded_settings(load_config(config_path, {"preset": preset}))
    elif preset is not None:
        settings = {**settings, "preset": preset, "tracker": None}
    return {key: settings.get(key) for key in REPLAYED_SETTINGS}


def _rebuild_targets(flight: Flight, config: TrackerConfig, folder: Path) -> None:
    """A saved target brings its own settings, so the replay loads copies that have the wanted ones."""
    for name in {line.name for line in flight.commands if isinstance(line, LoadLine)}:
        try:
            target = read_target(flight.path / name)
        except (OSError, ValueError) as error:
            raise ConfigError(f"cannot read {flight.path / name}: {describe(error)}") from error
        if not target.inherited:
            target = dataclasses.replace(target, config=config)
        elif target.config != config:
            log.warning("%s is from the first release, and keeps the settings that it was saved with", name)
        write_target(folder / name, target)
