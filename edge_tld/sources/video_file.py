"""A video file as a recording."""

from __future__ import annotations

import logging
from pathlib import Path

import cv2
import numpy as np

from edge_tld.sources.base import CutShortError, SourceError
from edge_tld.sources.container import lacks_its_end
from edge_tld.sources.decoding import frame_size, open_video
from edge_tld.sources.limits import check_size
from edge_tld.sources.playback import USUAL_FRAME_RATE
from edge_tld.tracking.frame import Frame

log = logging.getLogger(__name__)

_MOST_DAMAGED_IN_A_ROW = 300
_GREY_16 = cv2.VideoWriter.fourcc(*"Y1\0\x10")  # FFmpeg's tag for gray16le


class VideoFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.open("rb").close()  # FFmpeg would not say why it cannot
        self._lacks_its_end = lacks_its_end(path)
        self._video = open_video(str(path.absolute()), {})  # absolute, or "12:30.mp4" names a protocol
        if not self._video.isOpened():
            raise SourceError(f"cannot read {path}: it is not a video, or it was cut short before its index was saved")
        check_size(path, *frame_size(self._video))
        if self._video.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16:
            self._video.set(cv2.CAP_PROP_CONVERT_RGB, 0)  # thermal contrast lies in the bits that BGR would drop
        rate, count = self._video.get(cv2.CAP_PROP_FPS), self._video.get(cv2.CAP_PROP_FRAME_COUNT)
        self.frame_rate = rate if 0 < rate <= 1000 else USUAL_FRAME_RATE
        self.frame_count = int(count) if count > 0 else None
        self._frames_read = 0
        self._damaged = 0  # frames to step over before the one that the decoder holds
        self._position = -1 / self.frame_rate
        self._picture: np.ndarray | None = None

    def step(self) -> float:
        self._damaged = self._damaged - 1 if self._damaged else self._grab()
        stamped = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        is_usable = stamped > self._position and not self._damaged
        self._position = stamped if is_usable else self._position + 1 / self.frame_rate
        self._frames_read += 1
        return self._position

    def decode(self) -> Frame | None:
        if self._damaged:
            return None
        decoded, picture = self._video.retrieve(self._picture)
        if not decoded:
            return None
        self._picture = picture
        return Frame(picture)

    def close(self) -> None:
        self._video.release()

    def _grab(self) -> int:
        """Returns how many frames were damaged. One fails just as the end does, but is followed by good ones."""
        damaged = next((tries for tries in range(_MOST_DAMAGED_IN_A_ROW) if self._video.grab()), None)
        if damaged is None:
            self._check_complete()
            raise EOFError
        if damaged:
            log.warning("%s: skipped damaged video after frame %d", self._path, self._frames_read)
        return damaged

    def _check_complete(self) -> None:
        if self._frames_read == 0:
            raise SourceError(f"cannot read {self._path}: none of its frames can be decoded")
        if self._lacks_its_end and self._frames_read != self.frame_count:  # with every frame, only an index is lost
            raise CutShortError(f"{self._path} is cut short: it ends after {self._frames_read} frames")
        # The count is an estimate in some containers, so a shortfall must show in the time too, and is no error.
        reached = max(self._frames_read, self._position * self.frame_rate + 1)
        if self.frame_count is not None and reached < self.frame_count - 2:
            message = "%s ends after %d of the %d frames that it declares: it may have been cut short"
            log.warning(message, self._path, self._frames_read, self.frame_count)
