"""The text files that come with a benchmark: ground truth, and lists of attributes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

MAX_FILE_BYTES = 16 * 2**20
MAX_COORDINATE = 1e6
_NUMBER = re.compile(r"[-+]?\.?\d|nan\b", re.IGNORECASE)
_SIZE_COLUMNS = ("x left x1 xmin", "y top y1 ymin", "w width", "h height")
_CORNER_COLUMNS = (*_SIZE_COLUMNS[:2], "right x2 xmax", "bottom y2 ymax")
_TICKS = {"X", "Y", "N", "YES", "NO", "TRUE", "FALSE"}


class BenchmarkError(Exception):
    """A benchmark that cannot be used as it is. The message names the file and the cause."""


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BenchmarkError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BenchmarkError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def read_truth(path: Path, corners: bool = False) -> np.ndarray:
    """A row of 0-based x, y, w, h per frame, NaN where the target is absent.

    The file counts pixels from 1. With `corners` it holds the first and last pixel inside the box, as Kalal's does.
    """
    rows: list[list[float]] = []
    for where, line in _lines(path):
        fields = _fields(line)
        if rows or _NUMBER.match(line) or sum(bool(_NUMBER.match(field)) for field in fields[-3:]) == 3:
            rows.append(_box(fields, corners, where))
        else:
            _check_heading(fields, corners, where)
    truth = np.array(rows).reshape(-1, 4) - (1, 1, 0, 0)
    if np.isnan(truth).all():
        raise BenchmarkError(f"{path} holds no box")
    return truth


def read_attributes(path: Path) -> dict[str, set[str]]:
    """Each sequence's attributes, in upper case, from lines such as `Girl, SV, OCC`."""
    attributes: dict[str, set[str]] = {}
    for where, line in _lines(path):
        name, *words = [word.strip() for word in re.split(r"[,;:|\t]", line)]
        if not words:
            name, *words = line.split()
        found = {" ".join(word.upper().split()) for word in words if word}
        if ticks := sorted(word for word in found if word in _TICKS or not any(map(str.isalpha, word))):
            raise BenchmarkError(f"{where}: {ticks[0]!r} is no attribute: list them by name, as in 'Girl, SV, OCC'")
        attributes.setdefault(name, set()).update(found)
    return attributes


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that holds something, without a spreadsheet's quotes and padding, and where it is."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        content = line.replace('"', " ").strip(" \t\xa0,;|\x1a")
        if content and not content.startswith("#"):
            yield f"{path}, line {number}", content


def _fields(line: str) -> list[str]:
    fields = re.split(r"[;|\s]+", line)
    if len(fields) == 4 and not any(field.endswith(",") or field.startswith(",") for field in fields):
        return [field.replace(",", ".") for field in fields]  # a comma that parts no fields is a decimal one
    return re.split(r"\s*[,;|]\s*|\s+", line)


def _box(fields: list[str], corners: bool, where: str) -> list[float]:
    form = "left, top, right, bottom" if corners else "x, y, width, height"
    try:
        x, y, w, h = map(float, fields)
    except ValueError:
        raise BenchmarkError(f"{where}: expected four numbers ({form}), not {','.join(fields)[:60]!r}") from None
    if any(abs(value) > MAX_COORDINATE for value in (x, y, w, h)):
        raise BenchmarkError(f"{where}: a value is beyond the limit of {MAX_COORDINATE:.0f} pixels")
    if corners and (x, y, w, h) != (0, 0, 0, 0):
        w, h = w - x + 1, h - y + 1
        if w <= 0 or h <= 0:
            raise BenchmarkError(f"{where}: not corners ({form}); for x, y, w, h name the file groundtruth_rect.txt")
    return [x, y, w, h] if w > 0 and h > 0 and not np.isnan(x + y) else [np.nan] * 4


def _check_heading(fields: list[str], corners: bool, where: str) -> None:
    """A title is ignored, but column names must not contradict the way in which the columns will be read."""
    names = [field.lower() for field in fields]
    expected = _CORNER_COLUMNS if corners else _SIZE_COLUMNS
    known = " ".join((*_SIZE_COLUMNS, *_CORNER_COLUMNS, "cx cy")).split()
    if len(names) == 4 and any(
        name in known and name not in spellings.split() for name, spellings in zip(names, expected, strict=True)
    ):
        order = ", ".join(spellings.split()[0] for spellings in expected)
        raise BenchmarkError(f"{where}: the columns are {', '.join(fields)}, but in this file they must be {order}")
