"""What the page's script sends, besides the commands that every sender shares."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

Fraction = Annotated[float, Field(ge=0, le=1)]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Greeting(_Message):
    token: str


class NextPicture(_Message):
    command: Literal["next"]
    region: tuple[Fraction, Fraction, Fraction, Fraction] = (0, 0, 1, 1)  # of the frame: left, top, width, height
    showing: float | None = None  # the time of the picture on show, which the user may yet choose on
    coarse: bool = False  # for a slow link
    at: float | None = Field(default=None, ge=0, le=1e9)  # the moment in a paused recording


class WantedThumbnail(_Message):
    command: Literal["thumbnail"]
    name: str


class Hurry(_Message):
    """Track the rest of the recording as fast as it can be read."""

    command: Literal["hurry"]


PAGE_MESSAGE: TypeAdapter[NextPicture | WantedThumbnail | Hurry] = TypeAdapter(
    Annotated[NextPicture | WantedThumbnail | Hurry, Field(discriminator="command")]
)
