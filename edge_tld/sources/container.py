"""Whether a video file has all its bytes. A frame count may be an estimate, but the lengths of its parts are exact."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

_HEADER_BYTES = 16
_MATROSKA_HEADER, _MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid", b"sidx", b"styp")


def lacks_its_end(path: Path) -> bool:
    """False also where the file cannot tell: MPEG-TS, a bare stream, or one whose writer never filled in its length."""
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        size = path.stat().st_size
        return any(_declared_size(file, size, length_of) > size for length_of in (_avi, _matroska, _mp4))


def _declared_size(file: BinaryIO, size: int, length_of: Callable[[bytes], int]) -> int:
    """Adds up the outermost parts, as far as `length_of` knows them from their headers. It gives 0 for the rest."""
    end = 0
    while end + _HEADER_BYTES <= size:
        file.seek(end)
        if not (length := length_of(file.read(_HEADER_BYTES))):
            break
        end += length
    return end


def _avi(header: bytes) -> int:
    length = int.from_bytes(header[4:8], "little")
    return 8 + length if header[:4] == b"RIFF" and length != 2**32 - 1 else 0


def _matroska(header: bytes) -> int:
    if header[:4] not in (_MATROSKA_HEADER, _MATROSKA_SEGMENT):
        return 0
    width = 9 - header[4].bit_length()  # of the length, in bytes
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(header[4 : 4 + width], "big") & unknown
    return 0 if length == unknown else 4 + width + length


def _mp4(header: bytes) -> int:
    if header[4:8] not in _MP4_BOXES:
        return 0
    length = int.from_bytes(header[:4], "big")
    return int.from_bytes(header[8:], "big") if length == 1 else length
