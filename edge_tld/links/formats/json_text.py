"""JSON: one report or command in each line or datagram."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from edge_tld.commands import Command, Select, Stop
from edge_tld.links.formats.fields import LIST_FORMS, SINGLE_FORMS, VERSION, encoder
from edge_tld.tracking.box import Box

OPENING = f'{{"v": {VERSION}, "run": '.encode()
USUAL_SIZE = 250

# Filling this in is quicker than `json.dumps`, and it runs for every frame.
_REPORT = (
    '{"v": %s, "run": %s, "seq": %s, "time": %s, "age_ms": %s, "target": %s, "state": "%s", "confidence": %s, '
    '"box": %s, "predicted": %s, "offset": %s, "frame_size": %s}\n'
)


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Select(_Message):
    command: Literal["select"]
    box: tuple[float, float, float, float]


class _Stop(_Message):
    command: Literal["stop"]


_COMMAND: TypeAdapter[_Select | _Stop] = TypeAdapter(Annotated[_Select | _Stop, Field(discriminator="command")])


def _template(nulls: tuple[bool, ...]) -> str:
    lists = ["null" if null else f"[{', '.join(forms)}]" for forms, null in zip(LIST_FORMS, nulls, strict=True)]
    return _REPORT % (*SINGLE_FORMS, *lists)


encode = encoder(_template)


def parse_command(message: bytes) -> Command:
    """Raises ValueError that says why this is no command."""
    try:
        command = _COMMAND.validate_json(message.decode("utf-8-sig"))
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(": ".join([*map(str, first["loc"][1:]), first["msg"]])) from None
    return Select(Box(*command.box)) if isinstance(command, _Select) else Stop()
