"""What the loop asks of anything that looks at its frames."""

from __future__ import annotations

from typing import Protocol

from edge_tld.report import Report
from edge_tld.tracking.frame import Frame


class Viewer(Protocol):
    def show(self, frame: Frame | None, report: Report) -> None:
        """Called after the links have sent. The frame is None without video, and valid only during the call."""
