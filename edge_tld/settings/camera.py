"""The [camera] section of the configuration."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, PlainValidator

from edge_tld.settings import Table
from edge_tld.tracking.frame import MAX_SIDE, MIN_SIDE

Focus = Literal["far", "auto"] | float


def _parse_focus(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() in ("far", "auto"):
        return value.strip().lower()
    if type(value) in (int, float) and 0.05 <= value <= 1e6:  # type: ignore[operator]
        return value
    raise ValueError('must be "far", "auto", or a distance in metres from 0.05')


class CameraSettings(Table):
    """What is asked of a CSI or USB camera. Videos, streams and pipelines keep their own size and rate."""

    width: int = Field(default=640, ge=MIN_SIDE, le=MAX_SIDE, multiple_of=2)
    height: int = Field(default=480, ge=MIN_SIDE, le=MAX_SIDE, multiple_of=2)
    frame_rate: float = Field(default=30.0, ge=5, le=240)
    flip_horizontal: bool = False
    flip_vertical: bool = False
    max_exposure_ms: float | None = Field(default=None, ge=0.1, le=200)  # CSI only; shorter is sharper and noisier
    index: int = Field(default=0, ge=0, le=15)  # which CSI camera, on a board with several
    focus: Annotated[Focus, PlainValidator(_parse_focus)] = "far"  # for a Pi's camera with a motor in its lens
    delay_ms: float = Field(default=0.0, ge=0, le=400)  # links withhold a box that is over 500 ms old

    @property
    def given_frame_rate(self) -> float | None:
        """For recordings that have no timestamps, which a mere default must not retime."""
        return self.frame_rate if "frame_rate" in self.model_fields_set else None

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height
