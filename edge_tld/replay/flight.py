"""Reading a flight's folder, which a power cut may have ended in the middle of a line."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from edge_tld.report import Report, State
from edge_tld.service.video import flights
from edge_tld.settings.config import ConfigError
from edge_tld.tracking.box import Box
from edge_tld.tracking.frame import PixelFormat

log = logging.getLogger(__name__)

T = TypeVar("T")


class _Line(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    seq: int


class FrameLine(_Line):
    time: float
    format: PixelFormat | None = None  # in which the tracker got the frames; on the first of the video
    skipped: bool = False
    after_gap: bool = False
    camera_motion: list[tuple[float, float, float]] | None = None


class PlacementLine(_Line):
    command: Literal["select", "correct"]
    box: tuple[float, float, float, float]
    time: float


class LoadLine(_Line):
    command: Literal["load"]
    name: str = Field(pattern=r"^target-\d+\.npz$")


class StopLine(_Line):
    command: Literal["stop"]


class _ReportLine(_Line):
    time: float
    target: int
    state: State
    confidence: float
    box: Box | None
    predicted: Box | None
    frame_size: tuple[int, int] | None
    reason: str | None = None

    def report(self) -> Report:
        return Report(run=0, captured=0.0, **dict(self))


class _Description(BaseModel):
    edge_tld_flight: int
    version: str
    settings: dict[str, Any]


CommandLine = PlacementLine | LoadLine | StopLine


class Flight:
    """Raises ConfigError for a folder that is not a flight."""

    def __init__(self, path: Path) -> None:
        self.path = path = (path.parent if path.is_file() else path).absolute()
        try:
            description = _Description.model_validate_json((path / flights.DESCRIPTION).read_bytes())
            if description.edge_tld_flight > flights.FORMAT:
                raise ConfigError(f"{path} was recorded by edge-tld {description.version}: upgrade to replay it")
            self.settings = description.settings
            self.frames = list(self._lines(flights.FRAMES, TypeAdapter(FrameLine)))
            commands: TypeAdapter[CommandLine] = TypeAdapter(Annotated[CommandLine, Field(discriminator="command")])
            self.commands = list(self._lines(flights.COMMANDS, commands))
            reports = self._lines(flights.REPORTS, TypeAdapter(_ReportLine))
            self.reports = {line.seq: line.report() for line in reports}
        except ValidationError:
            raise ConfigError(f"{path / flights.DESCRIPTION} is damaged") from None
        except OSError as error:
            inside = sorted(path.glob(f"*/{flights.DESCRIPTION}"))
            hint = f"; name one of the flights in it, such as {inside[-1].parent}" if inside else ""
            raise ConfigError(f"{path} is not a flight: {Path(error.filename).name}: {error.strerror}{hint}") from None
        videos = [path / name for name in (flights.VIDEO, flights.BARE_VIDEO) if (path / name).exists()]
        if not videos or all(line.skipped for line in self.frames):
            raise ConfigError(f"{path} has no video: its reports are in {flights.REPORTS}")
        self.video = videos[0]

    def _lines(self, name: str, kind: TypeAdapter[T]) -> Iterator[T]:
        with (self.path / name).open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        yield kind.validate_json(line)
                except ValidationError:
                    if file.read().strip():
                        raise ConfigError(f"{self.path / name}: line {number} is damaged") from None
                    log.info("%s ends in the middle of a line, as after a power cut", name)
