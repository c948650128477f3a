"""The service's one configuration: defaults, then a TOML file, then flags. Importing it loads no compiler."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import tomli
from pydantic import Field, PlainValidator, ValidationError, ValidationInfo, field_validator, model_validator

from edge_tld.settings import Table
from edge_tld.settings.camera import CameraSettings
from edge_tld.settings.link_spec import LinkSpec, parse_link
from edge_tld.settings.links import LinkSettings
from edge_tld.settings.video import RecordSettings, VideoSettings
from edge_tld.settings.web import WebSettings
from edge_tld.tracking.box import Box
from edge_tld.tracking.config import PresetName, TrackerConfig

MAX_FILE_BYTES = 64 * 1024
MAX_OUTPUTS = 16
STEERING_GIVE_UP_SECONDS = 30.0
FIRST_TARGET_KEYS = ("box", "point", "target")


class ConfigError(ValueError):
    """The configuration cannot be used. The message names the key or file, and what is allowed."""


def parse_box(value: object) -> Box:
    """A box from four numbers, or from text such as `10,20,64,48` or `(10, 20, 64, 48)`."""
    if len(numbers := numbers_in(value)) != 4:
        raise ValueError(f"{value!r:.60} is not a box: give X,Y,W,H, four numbers of pixels")
    if min(numbers[2:]) <= 0:
        raise ValueError(f"{value!r:.60} is not a box: its width and height must be positive")
    return Box(*numbers)


def parse_point(value: object) -> tuple[float, float]:
    if len(numbers := numbers_in(value)) != 2:
        raise ValueError(f"{value!r:.60} is not a point: give X,Y, two numbers of pixels")
    return numbers[0], numbers[1]


def numbers_in(value: object) -> list[float]:
    """Those of a list or a text, or none at all if it holds anything but finite numbers."""
    parts: Any = re.split(r"\s*[,;]\s*|\s+", value.strip("()[] \t\r\n")) if isinstance(value, str) else value
    try:
        numbers = [float(str(part)) for part in parts]
    except (TypeError, ValueError):
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _parse_output(value: object) -> LinkSpec:
    return parse_link(str(value))


class SelectionSettings(Table):
    tap_size: float | None = Field(default=None, ge=0.01, le=0.5)  # the rough size of what is tapped, in frame widths
    give_up_seconds: float | None = Field(default=None, gt=0, le=3600)
    history_seconds: float = Field(default=1.5, ge=0, le=10)  # of frames that a late selection can name


class Config(LinkSettings):
    source: str = Field(default="csi", min_length=1)
    realtime: bool = False
    start: float = Field(default=0.0, ge=0)  # seconds into a recording
    simulation: bool = False  # the vehicle is not real, so a recording may steer it
    outputs: tuple[Annotated[LinkSpec, PlainValidator(_parse_output)], ...] = (parse_link("-"),)
    box: Annotated[Box, PlainValidator(parse_box)] | None = None
    point: Annotated[tuple[float, float], PlainValidator(parse_point)] | None = None
    target: str | None = Field(default=None, min_length=1)
    preset: PresetName = "edge"
    tracker: TrackerConfig = Field(default={}, validate_default=True)
    camera: CameraSettings = CameraSettings()
    selection: SelectionSettings = SelectionSettings()
    web: WebSettings = WebSettings()
    video: VideoSettings = VideoSettings()
    record: RecordSettings = RecordSettings()

    @property
    def give_up_seconds(self) -> float | None:
        return self.selection.give_up_seconds or (STEERING_GIVE_UP_SECONDS if self.moves_vehicle else None)

    @field_validator("outputs", mode="before")
    @classmethod
    def _listed(cls, outputs: object) -> object:
        if isinstance(outputs, list | tuple) and len(outputs) > MAX_OUTPUTS:
            raise ValueError(f"at most {MAX_OUTPUTS} outputs are allowed")
        return [outputs] if isinstance(outputs, str) else outputs

    @field_validator("source")
    @classmethod
    def _keyword_in_any_case(cls, source: str) -> str:
        keyword = source.strip().lower()
        return keyword if keyword in ("csi", "demo") else source

    @field_validator("preset", mode="before")
    @classmethod
    def _preset_in_any_case(cls, preset: object) -> object:
        return preset.strip().lower() if isinstance(preset, str) else preset

    @field_validator("tracker", mode="before")
    @classmethod
    def _on_top_of_preset(cls, changes: object, info: ValidationInfo) -> object:
        if not isinstance(changes, dict):
            return changes
        if "name" in changes:
            raise ValueError("choose the preset with the top-level key `preset`, not with `name`")
        return TrackerConfig.preset(info.data.get("preset", "edge")).model_dump() | changes

    @model_validator(mode="after")
    def _check_together(self) -> Config:
        if len(given := [key for key in FIRST_TARGET_KEYS if getattr(self, key) is not None]) > 1:
            raise ValueError(f"{' and '.join(given)} each say what to track at the start: keep one")
        self.check_links(self.outputs)
        return self


def load_config(path: Path | str | None = None, flags: Mapping[str, object] | None = None) -> Config:
    """The file's settings, if there is a file, under the flags that were given. Raises ConfigError."""
    given = {key: value for key, value in (flags or {}).items() if value is not None and value != ()}
    written = _read_toml(Path(path)) if path is not None else {}
    if given.pop("pick", False) or given.keys() & FIRST_TARGET_KEYS:
        written = {key: value for key, value in written.items() if key not in FIRST_TARGET_KEYS}
    if "fps" in given and isinstance(camera := written.get("camera", {}), dict):
        written["camera"] = {**camera, "frame_rate": given.pop("fps")}
    try:
        return Config.model_validate({**written, **given})
    except ValidationError as error:
        faults = [_explain(fault, path, flags or {}) for fault in error.errors()[:10]]
        raise ConfigError("\n".join(faults)) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(f"{path} is larger than the {MAX_FILE_BYTES // 1024} kB that a configuration may be")
    try:
        return tomli.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text: save it again as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None


def _explain(fault: Mapping[str, Any], path: Path | str | None, flags: Mapping[str, object]) -> str:
    keys = [part for part in fault["loc"] if isinstance(part, str)]
    if fault["type"] == "extra_forbidden":
        problem = _unknown_key(keys)
    elif fault["type"] == "model_type":
        problem = f"must be a table: write [{keys[-1]}] on a line of its own, with its keys below it"
    else:
        problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if keys == ["camera", "frame_rate"] and flags.get("fps") is not None:
        return f"--fps: {problem}"
    if keys and flags.get(keys[0]) not in (None, ()):
        return f"--{keys[0].removesuffix('s')}: {problem}"
    return ": ".join(str(part) for part in (path, ".".join(keys), problem) if part)


def _unknown_key(keys: list[str]) -> str:
    *sections, key = keys
    table: Any = Config
    for section in sections:
        table = table.model_fields[section].annotation
    homes = [
        f"under [{name}]"
        for name, field in Config.model_fields.items()
        if key in getattr(field.annotation, "model_fields", ())
    ]
    if key in Config.model_fields:
        return "this key belongs at the top of the file, above every [table]"
    if homes:
        return f"this key belongs {' or '.join(homes)}"
    guesses = difflib.get_close_matches(key.lower().replace("-", "_"), table.model_fields, n=1)
    hint = f" (did you mean {guesses[0]}?)" if guesses else ""
    return f"unknown key{hint}; allowed here: {', '.join(sorted(table.model_fields))}"
