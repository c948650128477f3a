"""A folder of images as a recording."""

from __future__ import annotations

import logging
import re
from pathlib import Path

import cv2
import numpy as np

from edge_tld.sources.base import SourceError
from edge_tld.sources.decoding import quieten
from edge_tld.sources.limits import check_size
from edge_tld.sources.playback import USUAL_FRAME_RATE
from edge_tld.tracking.frame import Frame

log = logging.getLogger(__name__)

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
MAX_FILE_BYTES = 512 * 2**20


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Numbers count by value, so that img10 follows img9."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def _read_image(path: Path) -> np.ndarray:
    """Grey or BGR, at the file's own depth. Raises OSError, ValueError or cv2.error if it is damaged."""
    import imagesize  # type: ignore[import-untyped]  # 2 MB that a camera does not need

    if path.stat().st_size > MAX_FILE_BYTES:
        raise SourceError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB for an image")
    width, height = imagesize.get(path)  # a small file can unpack to gigabytes
    if width < 0:
        raise ValueError("not an image")
    check_size(path, width, height)
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise ValueError("damaged or cut short")
    if image.dtype == np.uint16 and image.ndim == 3:  # the tracker takes 16 bits only as grey
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return image


class ImageFolder:
    frame_rate = USUAL_FRAME_RATE

    def __init__(self, folder: Path) -> None:
        quieten()
        visible = (path for path in folder.iterdir() if not path.name.startswith("."))
        self._paths = sorted((path for path in visible if path.suffix.lower() in SUFFIXES), key=_natural_order)
        if not self._paths:
            raise SourceError(f"{folder} holds no images ({', '.join(SUFFIXES)}); subfolders are not searched")
        self.frame_count = len(self._paths)
        self._index = -1

    def step(self) -> float:
        if self._index + 1 == self.frame_count:
            raise EOFError
        self._index += 1
        return self._index / self.frame_rate

    def decode(self) -> Frame | None:
        path = self._paths[self._index]
        try:
            return Frame(_read_image(path))
        except (OSError, ValueError, cv2.error) as error:
            if self._index == 0:  # a box given for this image would be put on another
                raise SourceError(f"cannot read the first image, {path}: {error}") from error
            log.warning("skipped %s: %s", path, error)
            return None

    def close(self) -> None:
        """Nothing stays open between images."""
