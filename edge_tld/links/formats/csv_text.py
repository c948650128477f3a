"""CSV: the JSON fields flattened, with empty cells for null. No value ever needs quoting."""

from __future__ import annotations

from edge_tld.links.formats.fields import report_fields
from edge_tld.report import Report

_PLAIN = ("v", "run", "seq", "time", "age_ms", "target", "state", "confidence")
_FLATTENED = {
    "box": ("box_x", "box_y", "box_w", "box_h"),
    "predicted": ("predicted_x", "predicted_y", "predicted_w", "predicted_h"),
    "offset": ("offset_x", "offset_y"),
    "frame_size": ("frame_width", "frame_height"),
}

HEADER = ",".join(sum(_FLATTENED.values(), _PLAIN)).encode() + b"\n"


def encode(report: Report, now: float) -> bytes:
    fields = report_fields(report, now)
    cells = [fields[name] for name in _PLAIN]
    for name, columns in _FLATTENED.items():
        cells += fields[name] or [""] * len(columns)
    return ",".join(map(str, cells)).encode() + b"\n"
