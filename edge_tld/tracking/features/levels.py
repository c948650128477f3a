"""16-bit thermal frames as 8 bits."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.frame import Frame

RATE = 0.2
SAMPLES = 64  # along each side of the frame
HEADROOM = 0.25  # of the scene's range, at each end: a small hot target is hotter than anything sampled
NARROWEST = 64.0  # counts; stretching less than this would only show noise


class Levels:
    """Follows the scene's range of temperatures, which drifts and is a small part of the 16 bits."""

    def __init__(self) -> None:
        self._range: np.ndarray | None = None
        self._bytes: np.ndarray = np.empty((0, 0), np.uint8)

    def narrow(self, frame: Frame) -> Frame:
        import cv2

        counts: np.ndarray = frame.array.reshape(frame.array.shape[:2])
        sample = counts[:: len(counts) // SAMPLES + 1, :: counts.shape[1] // SAMPLES + 1].ravel()
        ranks = [2, len(sample) - 3]  # a few dead pixels are usual
        seen = np.partition(sample, ranks)[ranks].astype(float)
        if self._range is None or np.abs(seen - self._range).min() > HEADROOM * np.ptp(self._range):
            self._range = seen  # both ends moved: the camera has recalibrated
        self._range += RATE * (seen - self._range)
        gain = 255 / max((1 + 2 * HEADROOM) * np.ptp(self._range), NARROWEST)
        offset = 127.5 - gain * self._range.mean()
        self._bytes = cv2.addWeighted(counts, gain, counts, 0, offset, self._bytes, cv2.CV_8U)
        return Frame(self._bytes)
