"""Input validation: whatever a caller passes is checked here, before the tracker changes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from edge_tld.tracking.box import Box, Pose, Similarity
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.frame import Frame

BoxLike = Sequence[float] | np.ndarray
MIN_BOX_SIDE = 4.0
MAX_ASPECT = 64.0
LEAST_VISIBLE = 0.25
BLOCKS = 8  # each way, in which a box is judged for detail
LEAST_CONTRAST = 2.0  # levels
WORST_NOISE = 25.0  # levels; anything rougher is texture
GREEN_ERROR = 0.6  # of the box's contrast
FRAME_SECONDS = 1 / 30
SHORTEST_INTERVAL = 1e-4  # seconds; no camera is faster, and speeds are divided by it


def checked_numbers(values: BoxLike, counts: tuple[int, ...], what: str) -> list[float]:
    try:
        numbers = list(map(float, np.asarray(values, float).squeeze().tolist()))  # two corners are not a box
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) not in counts:
        raise ValueError(f"{what}, not {values!r:.80}")
    return numbers


def checked_box(values: BoxLike, size: tuple[int, int]) -> Box:
    box = Box(*checked_numbers(values, (4,), "a box is four numbers (x, y, w, h)"))
    name, frame = _name(box), f"the {size[0]}x{size[1]} frame"
    if not all(map(math.isfinite, box)):
        raise ValueError(f"{name} is not finite")
    if min(box.w, box.h) < MIN_BOX_SIDE:
        raise ValueError(f"{name} is too small: its width and height must be {MIN_BOX_SIDE:g} pixels or more")
    if box.w > 2 * size[0] or box.h > 2 * size[1]:
        raise ValueError(f"{name} is too large: it is over twice as wide or high as {frame}")
    if max(box.w / box.h, box.h / box.w) > MAX_ASPECT:
        raise ValueError(f"{name} is a sliver: one side is over {MAX_ASPECT:g} times the other")
    if box.share_within(Box(0, 0, *size)) < LEAST_VISIBLE:
        raise ValueError(f"{name} lies outside {frame}: at least a quarter of it must be inside")
    return box


def require_detail(picture: Picture, box: Box) -> None:
    if detail(picture, box) < 1:
        raise ValueError(
            f"{_name(box)} is flat: in and around it there is nothing to follow but noise or smooth shading"
        )


def detail(picture: Picture, box: Box) -> float:
    """How far the box's strongest feature stands out from smooth shading and noise: under one, it does not."""
    x, y, w, h = Box.around(*box.centre, *(max(1.25 * side, 3 * BLOCKS) for side in box[2:])).intersection(
        Box(0, 0, picture.width, picture.height)
    )
    down, across = (min(max(int(side / BLOCKS), 1), 12) for side in (h, w))
    area = Pose(x + w / 2, y + h / 2, w, h)
    blocks, right, below, diagonal = (
        picture.colours(area.at(area.x + dx, area.y + dy), BLOCKS * down, BLOCKS * across)
        .astype(np.float32)
        .reshape(3, BLOCKS, down, BLOCKS, across)
        .transpose(0, 1, 3, 2, 4)
        .reshape(3, BLOCKS**2, -1)
        for dx, dy in ((0, 0), (2, 0), (0, 2), (2, 2))
    )
    # A large box is sampled so sparsely that texture looks like noise, but unlike noise it is alike two pixels on.
    # The difference of differences also cancels the edges that a small box is full of.
    means, noise = blocks.mean(axis=2), np.sort((blocks - right - below + diagonal).std(axis=2))[:, BLOCKS**2 // 2] / 2
    features = means - np.einsum("pk,kb->pb", np.einsum("pb,kb->pk", means, _SHADING), _SHADING)
    by_chance = np.array([4.2, 6.3, 6.3]) / math.sqrt(min(max(across * down - 1, 1), 35))  # chroma has fewer pixels
    noise = np.where(noise > WORST_NOISE, 0, noise) * by_chance
    return float((np.abs(features).max(axis=1) / (LEAST_CONTRAST + noise)).max())


def green_misses(frame: Frame, pose: Pose) -> bool:
    """Whether green alone shows the box too poorly to stand for brightness, as with a red marker on black."""
    if frame.format not in ("bgr", "rgb"):
        return False
    mixed, green = (Picture.of(frame, mix).grey(pose.scaled(1.2), 48, 48) for mix in (True, False))
    return bool((mixed - green).std() > GREEN_ERROR * mixed.std())


def checked_motion(matrix: np.ndarray, near: Pose) -> Similarity:
    """The turn, zoom and shift that the matrix makes around the target."""
    try:
        rows = np.asarray(matrix, float)
    except (TypeError, ValueError, OverflowError):
        rows = np.empty(0)
    if rows.shape not in ((2, 3), (3, 3)) or not np.isfinite(rows).all():
        raise ValueError(f"camera_motion is a 2 by 3 or 3 by 3 matrix of finite numbers, not {matrix!r:.80}")
    (a, b, c), (d, e, f), (g, h, i) = [*rows.tolist(), (0.0, 0.0, 1.0)][:3]
    depth = g * near.x + h * near.y + i
    if a * e == b * d and not i:
        raise ValueError(f"camera_motion is singular: {rows.tolist()}")
    if not (i and depth / i > 0.05):  # the predicted place is beside or behind the camera
        return Similarity()
    x, y = (a * near.x + b * near.y + c) / depth, (d * near.x + e * near.y + f) / depth
    factor = complex(a - x * g + e - y * h, d - y * g - b + x * h) / (2 * depth)
    mirrored = (a - x * g) * (e - y * h) <= (b - x * h) * (d - y * g)
    if mirrored or not (0.05 < abs(factor) < 20 and max(abs(x), abs(y)) < 1e7):
        raise ValueError(
            f"camera_motion mirrors the picture, zooms it over 20 times or throws it far away: {rows.tolist()}"
        )
    return Similarity(factor, complex(x, y) - factor * complex(near.x, near.y))


def _name(box: Box) -> str:
    return f"the box ({box.x:g}, {box.y:g}, {box.w:g}, {box.h:g})"


def _smooth_shading() -> np.ndarray:
    """An orthonormal basis of the planes and parabolas over the blocks."""
    reach = np.arange(BLOCKS) - (BLOCKS - 1) / 2
    curves = [one / math.hypot(*one) for one in (reach**0, reach, reach**2 - (reach**2).mean())]
    return np.array([np.outer(curves[down], curves[across]).ravel() for down in range(3) for across in range(3 - down)])


_SHADING = _smooth_shading()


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
