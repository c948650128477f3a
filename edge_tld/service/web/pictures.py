"""Pictures for the browsers: made only when one asks, and off the loop's thread."""

from __future__ import annotations

import asyncio
import base64
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import cv2
import numpy as np

from edge_tld.service.control import saved_targets
from edge_tld.service.video.preview import Still, StillTap
from edge_tld.service.web.messages import NextPicture
from edge_tld.service.web.zoom import Region, region_in_pixels, zoomed_bgr
from edge_tld.target_file import read_target

PICTURES_A_SECOND = 15
COPIED_BYTES_A_SECOND = 100e6  # the loop does the copying, so large frames are shown less often
THUMBNAIL_SIDE = 112
_QUALITY, _COARSE_QUALITY = 75, 45
_WAIT_SECONDS = 0.25

_Made = TypeVar("_Made")


class PausedRecording(Protocol):
    """What `--pick` shows before the run starts."""

    def still_at(self, seconds: float) -> Still | None:
        """None once the recording plays."""

    def hurry(self) -> None: ...


class EncodedStill(NamedTuple):
    still: Still
    region: Region | None = None  # None without video
    jpeg: bytes = b""


class Pictures:
    def __init__(self, max_side: int, paused: PausedRecording | None) -> None:
        self.tap = StillTap()
        self.made = 0
        self._max_side = max_side
        self._paused = paused
        self._worker = ThreadPoolExecutor(1, "web-jpeg")
        self._coming: asyncio.Future[Still | None] | None = None
        self._due = 0.0

    async def next(self, wanted: NextPicture) -> EncodedStill:
        still = None
        if wanted.at is not None and self._paused is not None:
            still = await self.on_worker(self._paused.still_at, wanted.at)
        while still is None:
            if self._coming is None or self._coming.done():  # one copy serves all who are waiting
                self._coming = asyncio.ensure_future(self._take())
            still = await asyncio.shield(self._coming)
        self.made += 1
        return await self.on_worker(self._encode, still, wanted)

    async def on_worker(self, job: Callable[..., _Made], *arguments: object) -> _Made:
        return await asyncio.get_running_loop().run_in_executor(self._worker, job, *arguments)

    async def close(self) -> None:
        if self._coming is not None:
            await self._coming
        self._worker.shutdown()

    async def _take(self) -> Still | None:
        await asyncio.sleep(self._due - time.monotonic())
        started = time.monotonic()
        still = await self.on_worker(self.tap.take, _WAIT_SECONDS)
        copied = still.frame.array.nbytes if still and still.frame else 0
        self._due = started + max(1 / PICTURES_A_SECOND, copied / COPIED_BYTES_A_SECOND)
        return still

    def _encode(self, still: Still, wanted: NextPicture) -> EncodedStill:
        if still.frame is None:
            return EncodedStill(still)
        region = region_in_pixels(wanted.region, still.frame.size)
        bgr = zoomed_bgr(still.frame, region, self._max_side)
        is_coarse = wanted.coarse and wanted.at is None
        return EncodedStill(still, region, _jpeg(bgr, _COARSE_QUALITY if is_coarse else _QUALITY))


def thumbnail(path: Path) -> str | None:
    """A saved target or a photo of one, as a data URL. None if it cannot be read, which loading it will explain."""
    try:
        bgr = saved_targets.read_picture(path) if saved_targets.is_picture(path) else read_target(path).picture
    except (OSError, ValueError, cv2.error):
        return None
    scale = min(THUMBNAIL_SIDE / max(bgr.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in bgr.shape[1::-1]]
    small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
    return f"data:image/jpeg;base64,{base64.b64encode(_jpeg(small, _QUALITY)).decode()}"


def _jpeg(bgr: np.ndarray, quality: int) -> bytes:
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()
