"""CSV: the JSON fields flattened, with empty cells for null. No value ever needs quoting."""

from __future__ import annotations

from edge_tld.links.formats.fields import list_fields, single_fields
from edge_tld.report import Report

_SINGLES = "v,run,seq,time,age_ms,target,state,confidence"
_LISTS = (
    "box_x,box_y,box_w,box_h",
    "predicted_x,predicted_y,predicted_w,predicted_h",
    "offset_x,offset_y",
    "frame_width,frame_height",
)

HEADER = ",".join((_SINGLES, *_LISTS)).encode() + b"\n"


def encode(report: Report, now: float) -> bytes:
    cells = [str(value) for value in single_fields(report, now)]
    cells += [
        numbers or "," * names.count(",") for numbers, names in zip(list_fields(report, ","), _LISTS, strict=True)
    ]
    return ",".join(cells).encode() + b"\n"
