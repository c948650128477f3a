"""A progress bar for long files."""

from __future__ import annotations

import os
import sys

from tqdm import tqdm

from edge_tld.report import Report
from edge_tld.tracking.frame import Frame


class ProgressBar:
    def __init__(self, frame_count: int | None) -> None:
        # A serial console has no size, and tqdm would take that for no room at all.
        columns, rows = os.get_terminal_size(sys.stderr.fileno())
        self._bar = tqdm(
            total=frame_count, unit=" frames", delay=0.5, leave=False, ncols=(columns or 80) - 1, nrows=rows or 24
        )

    def show(self, frame: Frame | None, report: Report) -> None:
        self._bar.set_postfix_str(report.state, refresh=False)
        self._bar.update()

    def close(self) -> None:
        self._bar.close()
