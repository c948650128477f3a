"""How a frame's readings become levels from 0 to 255. Nothing is converted: the samplers apply it to what they read."""

from __future__ import annotations

import math

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.picture import UNCHANGED, Picture
from edge_tld.tracking.frame import Frame

LEVEL_SECONDS = 0.3
SAMPLES = 16  # along each side
SURROUNDINGS = 4.0  # boxes
HEADROOM = 0.25  # of the range, at each end
NARROWEST = 64.0  # counts; stretching less than this would only show noise


class Levels:
    """Stretches 16-bit readings over the temperatures in and around the target, whatever is elsewhere in the frame."""

    def __init__(self) -> None:
        self._range: tuple[float, float] | None = None
        self._median = 0.0

    def picture(self, frame: Frame, target: Pose | None, mixed: bool = False, seconds: float = 0.0) -> Picture:
        if frame.array.itemsize == 1:
            return Picture.of(frame, mixed)
        return Picture.of(frame, tone=self._tone(frame.array.reshape(frame.array.shape[:2]), target, seconds))

    def _tone(self, counts: np.ndarray, target: Pose | None, seconds: float) -> np.ndarray:
        """While the target is not seen its range is kept, and only moves with the whole scene."""
        whole = Pose(counts.shape[1] / 2, len(counts) / 2, counts.shape[1], len(counts))
        scene = _sorted_samples(counts, whole)
        median = scene[len(scene) // 2]
        low, high = self._range or (scene[2], scene[-3])
        shift = median - self._median if self._range else 0.0
        if target is None or abs(shift) > HEADROOM * (high - low):  # a thermal camera recalibrates all at once
            low, high = low + shift, high + shift
        if target is not None:
            inside, around = _sorted_samples(counts, target), _sorted_samples(counts, target.scaled(SURROUNDINGS))
            rate = -math.expm1(-seconds / LEVEL_SECONDS) if self._range else 1.0
            # A few pixels are dead, and something far hotter may take up a tenth of the surroundings.
            low += rate * (min(inside[5], around[len(around) // 10]) - low)
            high += rate * (max(inside[-6], around[-len(around) // 10]) - high)
        self._range, self._median = (low, high), median
        gain, tone = 255 / max((1 + 2 * HEADROOM) * (high - low), NARROWEST), UNCHANGED.copy()
        tone[0] = gain, 0, 0, 127.5 - gain * (low + high) / 2
        return tone


class Relighting:
    """Undoes a sudden change of exposure or colour, and lets it in no faster than the model can learn it."""

    def __init__(self, fade_seconds: float) -> None:
        self.tone, self._fade_seconds = UNCHANGED, fade_seconds
        self._last_seen = UNCHANGED  # the tone in which the target was

    def revert(self) -> None:
        """After a cut, what happened to another scene's exposure says nothing."""
        self.tone = self._last_seen

    def undo(self, picture: Picture, change: np.ndarray | None, lost: bool) -> Picture:
        """The picture with every change so far undone, this frame's too."""
        if change is not None:
            self._add(change, lost)
        return picture if self.tone is UNCHANGED else picture._replace(tone=self.tone)

    def _add(self, change: np.ndarray, lost: bool) -> None:
        tone = np.einsum("ij,jk->ik", self.tone[:, :3], change)
        tone[:, 3] += self.tone[:, 3]
        # Haze that came by degrees was never undone, so its sudden lifting must not be either.
        clearing = lost and 0 < tone.item(0) < 1
        self.tone = tone if 0.1 < abs(tone.item(0)) < 10 and not clearing else UNCHANGED

    def fade(self, seconds: float) -> None:
        """While the target is seen."""
        if self.tone is not UNCHANGED:
            resting = UNCHANGED if self.tone.item(0) > 0 else _INVERTED  # there is no way by degrees from a negative
            left = (self.tone - resting) * np.float32(math.exp(-seconds / self._fade_seconds))
            self.tone = resting + left if np.abs(left).max() > 0.5 else resting
        self._last_seen = self.tone


_INVERTED = np.array([[-1, 0, 0, 255], [0, 1, 0, 0], [0, 0, 1, 0]], np.float32)


def _sorted_samples(counts: np.ndarray, pose: Pose) -> list[float]:
    (x, y, w, h), reach = pose.box, (np.arange(SAMPLES) + 0.5) / SAMPLES
    rows, columns = (y + h * reach).clip(0, len(counts) - 1), (x + w * reach).clip(0, counts.shape[1] - 1)
    return np.sort(counts[rows.astype(int)[:, None], columns.astype(int)], axis=None).tolist()
