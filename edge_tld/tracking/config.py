"""The tracker's settings. Importing this module loads no compiler."""

from __future__ import annotations

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

PresetName = Literal["edge"]
PRESETS: tuple[str, ...] = get_args(PresetName)


class TrackerConfig(BaseModel):
    """Frozen settings of one tracker."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: PresetName = "edge"
    coast_seconds: float = Field(0.5, ge=0, le=10)

    @classmethod
    def preset(cls, name: str, **changes: object) -> TrackerConfig:
        """The named preset, with any of its settings changed."""
        if name not in PRESETS:
            raise ValueError(f"unknown preset {name!r}: choose from {', '.join(PRESETS)}")
        return cls.model_validate({"name": name, **changes})
