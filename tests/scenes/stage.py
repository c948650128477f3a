"""Seeded footage with known truth: textured ground, a camera that can pan, and sprites placed by the test."""

import cv2
import numpy as np

from edge_tld import Box

SIZE = (480, 360)
MARGIN = 300


def texture(seed, width, height, grains):
    """Smooth coloured noise at several scales, with mean 0 and deviation 1."""
    random = np.random.default_rng(seed)
    total = np.zeros((height, width, 3), np.float32)
    for grain in grains:
        shape = height // grain + 2, width // grain + 2
        coarse = random.normal(size=(*shape, 1)) + 0.35 * random.normal(size=(*shape, 3))
        total += cv2.resize(coarse.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return total / total.std()


def sprite(seed, paint=(50, 60, 190)):
    """A painted body with dark and light panels, in an arrangement that depends on the seed."""
    random = np.random.default_rng(seed)
    picture = (np.array(paint) + 14 * texture(seed, 96, 96, (12, 24))).clip(0, 255).astype(np.uint8)
    for shade in (25, 235, 25, 235):
        corner = random.integers(8, 64, 2)
        cv2.rectangle(picture, corner.tolist(), (corner + random.integers(12, 26, 2)).tolist(), (shade,) * 3, -1)
    return picture


class Stage:
    def __init__(self, seed):
        ground = texture(seed, SIZE[0] + 2 * MARGIN, SIZE[1] + 2 * MARGIN, (5, 14, 40, 110))
        self._ground = (np.array((95, 125, 105)) + 24 * ground).clip(0, 255).astype(np.uint8)
        self._seed = seed
        self._frames = 0

    def shot(self, *actors, pan=(0, 0), exposure=1.0):
        """A frame with each (sprite, box) drawn in turn. The ground, but not the actors, moves by `pan`."""
        shift = np.array([[1, 0, pan[0] - MARGIN], [0, 1, pan[1] - MARGIN]], float)
        frame = cv2.warpAffine(self._ground, shift, SIZE)
        for picture, (x, y, w, h) in actors:
            fine = cv2.resize(picture, (2 * round(w), 2 * round(h)), interpolation=cv2.INTER_AREA)
            across, down = w / fine.shape[1], h / fine.shape[0]
            placement = np.array([[across, 0, x - 0.25], [0, down, y - 0.25]])
            cv2.warpAffine(cv2.blur(fine, (3, 3)), placement, SIZE, frame, borderMode=cv2.BORDER_TRANSPARENT)
        self._frames += 1
        cv2.setRNGSeed(1000 * self._seed + self._frames)
        noise = cv2.randn(np.empty(frame.shape, np.int16), (0, 0, 0), (2, 2, 2))
        return cv2.addWeighted(frame, exposure, noise, 1, 0, dtype=cv2.CV_8U)


def wander(step, side=40.0, around=(200, 170)):
    return Box.around(around[0] + 50 * np.sin(step / 20), around[1] + 30 * np.sin(step / 13), 1.2 * side, side / 1.2)


def overlaps(results, truths):
    return np.array([result.box.overlap(box) if result.box else 0 for result, box in zip(results, truths, strict=True)])
