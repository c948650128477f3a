"""The `[video]` and `[record]` tables of the configuration. Importing this module loads no OpenCV."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from edge_tld.settings import Table


def preview_size(frame_size: tuple[int, int], max_side: int) -> tuple[int, int]:
    """The size of a preview of the whole frame, rounded so that its YUV420 rows need no padding."""
    width, height = frame_size
    scale = min(max_side / max(frame_size), 1)
    return max(round(width * scale / 8) * 8, 16), max(round(height * scale / 2) * 2, 16)


class VideoSettings(Table):
    enabled: bool = False
    host: str | None = Field(None, pattern=r"^[A-Za-z0-9_.:-]+$", max_length=253)  # it becomes part of a pipeline
    port: int = Field(5600, ge=1, le=65535)
    fps: int = Field(15, ge=2, le=60)
    max_side: int = Field(640, ge=160, le=1920)
    bitrate_kbps: int = Field(1000, ge=50, le=25_000)
    encoder: Literal["x264", "pi", "jetson"] = "x264"
    overlay: bool = False

    @model_validator(mode="after")
    def _need_a_receiver(self) -> VideoSettings:
        if self.enabled and self.host is None:
            raise ValueError("the video stream needs `host`, the ground station's address")
        return self

    def size(self, frame_size: tuple[int, int]) -> tuple[int, int]:
        """The stream's size. It always shows the whole frame, so fractions of one are fractions of the other."""
        return preview_size(frame_size, self.max_side)


class RecordSettings(Table):
    enabled: bool = False
    folder: Path | None = None  # None for `flights` in the service's state directory
    max_megabytes: float = Field(default=4000.0, ge=1)  # of all flights together
    min_free_megabytes: float = Field(default=500.0, ge=0)
    hardware: bool = True  # use the board's encoder, where it has one
    lossless: bool = False  # some five to ten times the size, for a replay that sees the very same pixels
