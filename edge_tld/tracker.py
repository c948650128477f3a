"""The public tracker: the core, with its kernels warm and its target in a file."""

from __future__ import annotations

import contextlib
import functools
import os

import numpy as np

from edge_tld.target_file import read_target, write_target
from edge_tld.target_format_1 import inherit
from edge_tld.tracking.box import Box, Pose
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.fitting import fit_box, fit_subject
from edge_tld.tracking.frame import MIN_SIDE, Frame
from edge_tld.tracking.inputs import require_detail
from edge_tld.tracking.kernel_cache import warm_marker
from edge_tld.tracking.snapshot import Snapshot
from edge_tld.tracking.tracker import TrackerCore

PHOTO_SIDE = 256  # pixels at which a photo's subject is looked for
PHOTO_DISTANCES = (48, 24, 14)  # pixels across the subject
PHOTO_MISSES = [(x, y) for x in (-0.6, 0, 0.6) for y in (-0.6, 0, 0.6) if x or y] + [
    (0, 0, -0.9, -0.9),
    (0, 0, 0.9, 0.9),
]


def warm_up(config: TrackerConfig) -> None:
    """Compile, or load from the cache, every kernel that this preset uses."""
    _rehearse(config.name)
    with contextlib.suppress(OSError):  # without a cache, every start compiles
        warm_marker(config).open("x").close()


@functools.cache
def _rehearse(preset: str) -> None:
    """So that the first real selection has no module to import and no weights to read."""
    frame = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8).repeat(4, 0).repeat(4, 1)
    tracker = TrackerCore(TrackerConfig.preset(preset))
    tracker.init(frame, (16, 12, 32, 24))
    fit_box(frame, (16, 12, 32, 24))
    tracker.update(frame)


class Tracker(TrackerCore):
    """A long-term tracker of one target. Use each tracker from one thread at a time."""

    def __init__(self, config: TrackerConfig | None = None) -> None:
        super().__init__(config)
        warm_up(self.config)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_target(path, self.snapshot())

    @classmethod
    def from_picture(cls, image: Frame | np.ndarray, config: TrackerConfig | None = None) -> Tracker:
        """A tracker that starts as `lost`, and searches for what the picture shows."""
        tracker = cls(config)
        tracker._restore(_photographed(Frame.of(image), tracker.config), inherit)
        return tracker

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Tracker:
        """A tracker with the saved settings and model. It starts as `lost`, and searches for the target."""
        try:
            snapshot = read_target(path)
            tracker = cls(snapshot.config)
            tracker._restore(snapshot, inherit)
        except ValueError as error:
            raise ValueError(f"cannot load the target in {path}: {error}") from error
        return tracker


def _photographed(photo: Frame, config: TrackerConfig) -> Snapshot:
    """The photo's subject as it would look from near and from far, against the rest of the photo."""
    import cv2

    whole = photo.to_bgr()

    def shrunk(factor: float) -> Frame:
        size = [max(round(side * min(factor, 1)), MIN_SIDE) for side in photo.size]
        return Frame(cv2.resize(whole, size, interpolation=cv2.INTER_AREA))

    frame = shrunk(PHOTO_SIDE / max(photo.size))
    box = fit_subject(frame)
    require_detail(Picture.of(frame), box)
    positives, negatives, share = [], [], frame.size[0] / photo.size[0]
    for side in PHOTO_DISTANCES:
        picture = Picture.of(shrunk(share * side / box.side))
        pose = Pose.of(
            Box(*np.multiply(box, (picture.width / frame.size[0], picture.height / frame.size[1]) * 2).tolist())
        )
        positives += [picture.view(pose.turned(angle)) for angle in (0, -0.2, 0.2)]
        negatives += [picture.view(pose.adjusted(*offset)) for offset in PHOTO_MISSES]
    return Snapshot(config, box, box, frame.size, np.array(positives), np.array(negatives))
