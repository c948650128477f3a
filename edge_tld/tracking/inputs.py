"""The door: whatever a caller passes is checked and made uniform here, before the tracker changes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.patch import sample_grey
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.frame import Frame

BoxLike = Sequence[float] | np.ndarray
MIN_BOX_SIDE = 4.0
MAX_ASPECT = 64.0
LEAST_VISIBLE = 0.25
LEAST_CONTRAST = 2.0  # grey levels, from the darkest to the brightest
GREEN_ERROR = 0.6  # of the box's contrast
FRAME_SECONDS = 1 / 30
SHORTEST_INTERVAL = 1e-4  # seconds; no camera is faster, and speeds are divided by it


def checked_box(values: BoxLike, picture: Picture) -> Box:
    try:
        box = Box(*map(float, np.asarray(values, float).squeeze().tolist()))  # two corners are not a box
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"a box is four numbers (x, y, w, h), not {values!r:.80}") from None
    name = f"the box ({box.x:g}, {box.y:g}, {box.w:g}, {box.h:g})"
    frame = f"the {picture.width}x{picture.height} frame"
    if not all(map(math.isfinite, box)):
        raise ValueError(f"{name} is not finite")
    if min(box.w, box.h) < MIN_BOX_SIDE:
        raise ValueError(f"{name} is too small: its width and height must be {MIN_BOX_SIDE:g} pixels or more")
    if box.w > 2 * picture.width or box.h > 2 * picture.height:
        raise ValueError(f"{name} is too large: it is over twice as wide or high as {frame}")
    if max(box.w / box.h, box.h / box.w) > MAX_ASPECT:
        raise ValueError(f"{name} is a sliver: one side is over {MAX_ASPECT:g} times the other")
    if box.share_within(picture.bounds) < LEAST_VISIBLE:
        raise ValueError(f"{name} lies outside {frame}: at least a quarter of it must be inside")
    if np.ptp(_glimpse(picture, box)) < LEAST_CONTRAST:
        raise ValueError(f"{name} is flat: there is no contrast in or around it to follow")
    return box


def green_misses(frame: Frame, box: Box) -> bool:
    """Whether green alone shows the box too poorly to stand for brightness, as with a red marker on black."""
    mixed, green = (_glimpse(Picture.of(frame, mix), box) for mix in (True, False))
    return bool((mixed - green).std() > GREEN_ERROR * mixed.std())


def _glimpse(picture: Picture, box: Box) -> np.ndarray:
    """The box's brightness, with a margin: an outline is enough to follow."""
    patch = np.empty((48, 48), np.float32)
    sample_grey(picture.memory, picture.layout, *box.intersection(picture.bounds).scaled(1.2), patch)
    return patch


def checked_timestamp(timestamp: float | None) -> float | None:
    try:
        if timestamp is None:
            return None
        if math.isfinite(timestamp):
            return float(timestamp)
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"a timestamp is a finite number of seconds, not {timestamp!r:.80}")


def interval(previous: float | None, timestamp: float | None) -> float:
    """Seconds between two frames: a usual frame's if the clock is missing, stands still or runs backwards."""
    if previous is None or timestamp is None or timestamp - previous < SHORTEST_INTERVAL:
        return FRAME_SECONDS
    return timestamp - previous
