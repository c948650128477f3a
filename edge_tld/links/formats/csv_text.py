"""CSV: the JSON fields flattened, with empty cells for null. No value ever needs quoting."""

from __future__ import annotations

from edge_tld.links.formats.fields import LIST_FORMS, SINGLE_FORMS, encoder

_SINGLES = "v,run,seq,time,age_ms,target,state,confidence"
_LISTS = (
    "box_x,box_y,box_w,box_h",
    "predicted_x,predicted_y,predicted_w,predicted_h",
    "offset_x,offset_y",
    "frame_width,frame_height",
)

HEADER = ",".join((_SINGLES, *_LISTS)).encode() + b"\n"


def _template(nulls: tuple[bool, ...]) -> str:
    cells = ["" if null else form for forms, null in zip(LIST_FORMS, nulls, strict=True) for form in forms]
    return ",".join([*SINGLE_FORMS, *cells]) + "\n"


encode = encoder(_template)
