"""What the page's script may send: JSON, with positions in fractions of the picture."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from edge_tld.commands import Command, Reply, Save, Select, SelectPoint, Stop
from edge_tld.tracking.box import Box

Fraction = Annotated[float, Field(ge=0, le=1)]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Greeting(_Message):
    token: str


class NextPicture(_Message):
    command: Literal["next"]


class _Select(_Message):
    command: Literal["select"]
    box: tuple[Fraction, Fraction, Fraction, Fraction]
    seen_at: float

    def to_command(self, reply: Reply) -> Command:
        return Select(Box(*self.box), fractions=True, seen_at=self.seen_at, reply=reply)


class _Point(_Message):
    command: Literal["point"]
    point: tuple[Fraction, Fraction]
    seen_at: float

    def to_command(self, reply: Reply) -> Command:
        return SelectPoint(*self.point, seen_at=self.seen_at, reply=reply)


class _Stop(_Message):
    command: Literal["stop"]

    def to_command(self, reply: Reply) -> Command:
        return Stop(reply=reply)


class _Save(_Message):
    command: Literal["save"]
    name: str | None = None

    def to_command(self, reply: Reply) -> Command:
        return Save(self.name, reply=reply)


Order = _Select | _Point | _Stop | _Save
MESSAGE: TypeAdapter[NextPicture | Order] = TypeAdapter(Annotated[NextPicture | Order, Field(discriminator="command")])
