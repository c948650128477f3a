"""A preset is a choice of parts. Importing its module compiles the kernels that it needs, and no others."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge_tld.tracking.box import Box
    from edge_tld.tracking.config import TrackerConfig
    from edge_tld.tracking.parts import Parts

_SHARED_MODULES = {"lean": "edge"}


def assembler(config: TrackerConfig) -> Callable[[TrackerConfig, Box], Parts]:
    """The function that builds this preset's parts for a first box."""
    module = _SHARED_MODULES.get(config.name, config.name.replace("-", "_"))
    return importlib.import_module(f"{__name__}.{module}").assemble
