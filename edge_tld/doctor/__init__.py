"""The checks of `edge-tld doctor`. They change nothing, and open no serial port."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "FAULT"]
    subject: str
    text: str
    fix: str | None = None
