"""Changes to one frame, which several disturbances share."""

from __future__ import annotations

import cv2
import numpy as np

from edge_tld.evaluation.sequence import Sample
from edge_tld.tracking.box import Box
from edge_tld.tracking.frame import Frame

_FILL_SIDE = 24
_FEATHER = 1.15  # a cover fades out over this much more than its own size


def bounds(frame: Frame) -> Box:
    return Box(0, 0, *frame.size)


def shifted(sample: Sample, x: float, y: float) -> Sample:
    return _warped(sample, _shift(x, y))


def rolled(sample: Sample, x: float, y: float) -> Sample:
    """What leaves at one side comes back at the other. OpenCV's warp takes ten times as long to wrap a picture."""
    return _moved(sample, _shift(x, y), Frame(np.roll(sample.frame.array, (round(y), round(x)), (0, 1))))


def turned(sample: Sample, pivot: tuple[float, float], degrees: float = 0, scale: float = 1) -> Sample:
    return _warped(sample, cv2.getRotationMatrix2D(pivot, degrees, scale))


def cover(frame: Frame, box: Box, patch: np.ndarray) -> None:
    """Hides `box` behind `patch`, with soft edges outside the box."""
    outer = box.scaled(_FEATHER)
    rows, columns = _pixels(frame, outer)
    area = frame.array[rows, columns]
    if not area.size:
        return
    across = (np.arange(columns.start, columns.stop) + 0.5 - outer.x) / outer.w
    down = (np.arange(rows.start, rows.stop) + 0.5 - outer.y) / outer.h
    x, y = np.meshgrid(across.astype(np.float32), down.astype(np.float32))
    height, width = patch.shape[:2]
    placed = cv2.remap(patch, x * (width - 1), y * (height - 1), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    opacity = np.clip((1 - np.maximum(abs(2 * x - 1), abs(2 * y - 1))) * _FEATHER / (_FEATHER - 1), 0, 1)
    area[:] = cv2.blendLinear(placed, area, opacity, 1 - opacity)


def painted_out(sample: Sample) -> Sample:
    """Covers the target with a blend of the colours around it, each weighed by its nearness."""
    if sample.truth is not None:
        hidden = sample.truth.scaled(1.25)  # labels cut off limbs and shadows
        around = sample.frame.array[_pixels(sample.frame, hidden.scaled(_FEATHER))]
        if around.size:
            small = cv2.resize(around, (_FILL_SIDE, _FILL_SIDE), interpolation=cv2.INTER_AREA)
            near = 1 / (np.arange(_FILL_SIDE) + 0.5)
            weights = near[:, None, None], near[::-1, None, None], near[:, None], near[::-1, None]
            edges = small[:1], small[-1:], small[:, :1], small[:, -1:]
            fill = sum(weight * edge for weight, edge in zip(weights, edges, strict=True)) / sum(weights)
            cover(sample.frame, hidden, np.rint(fill).astype(np.uint8))
    return sample._replace(truth=None)


def _pixels(frame: Frame, box: Box) -> tuple[slice, slice]:
    x, y, w, h = box.intersection(bounds(frame))
    return slice(round(y), round(y + h)), slice(round(x), round(x + w))


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, round(x)], [0, 1, round(y)]], float)


def _warped(sample: Sample, matrix: np.ndarray) -> Sample:
    linear, shift = matrix[:, :2], matrix[:, 2]
    between_centres = np.column_stack([linear, shift + (linear.sum(axis=1) - 1) / 2])  # OpenCV's pixel i is at i
    picture = cv2.warpAffine(sample.frame.array, between_centres, sample.frame.size, borderMode=cv2.BORDER_REPLICATE)
    return _moved(sample, matrix, Frame(picture))


def _moved(sample: Sample, matrix: np.ndarray, frame: Frame) -> Sample:
    """Moves the truth by a 2x3 matrix, as `frame` was. A target that is pushed half out of view is no longer scored."""
    linear, shift = matrix[:, :2], matrix[:, 2]
    if sample.truth is None:
        return sample._replace(frame=frame)
    # A turned box's corners are mostly background, so the new box is that of the ellipse inside it.
    sides = np.linalg.norm(linear * sample.truth[2:], axis=1)
    truth = Box.around(*(linear @ sample.truth.centre + shift).tolist(), *sides.tolist())
    in_view = truth.share_within(bounds(frame)) >= sample.truth.share_within(bounds(frame)) / 2
    return Sample(frame, truth, sample.time, sample.scored and in_view)
