"""The camera's own motion, by phase correlation of thumbnails."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.features.patch import sample_grey
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.planes import mean_of
from edge_tld.tracking.follow.fourier import find_peak, forward, inverse, spectra_for
from edge_tld.tracking.kernel import Floats2, Floats3, Spectra, f32, kernel

ROWS, COLUMNS = 48, 64
GLANCE_EVERY = 6  # frames, while tracking
BLUR = 0.8  # cells; a smooth peak can be placed between them, and a thumbnail's finest detail is only aliasing
LEAST_PEAK = 0.25  # below this the two thumbnails do not show the same scene


class CameraMotion:
    """While tracking, the Kalman velocity already holds the camera's steady motion, so a rare glance is enough.

    Without a target, `surprise` gives whatever the camera does beyond that steady motion.
    """

    def __init__(self) -> None:
        self._thumbnails = np.zeros((2, ROWS, COLUMNS), np.float32)
        self._tapered = np.zeros_like(self._thumbnails)
        self._spectra = spectra_for(self._thumbnails)
        self._window = np.sqrt(np.outer(np.hanning(ROWS), np.hanning(COLUMNS))).astype(np.float32)
        frequencies = np.hypot(np.fft.fftfreq(ROWS)[:, None], np.fft.rfftfreq(COLUMNS))
        self._blur = (2 * np.pi * BLUR**2 * np.exp(-2 * (np.pi * BLUR * frequencies) ** 2)).astype(np.float32)
        self._times = [0.0, 0.0]
        self._newest = self._frames = 0
        self._steady: tuple[float, float] | None = None

    def glance(self, picture: Picture, time: float) -> None:
        if self._frames % GLANCE_EVERY == 0 or self._steady is not None:
            self._remember(picture, time)
        self._frames += 1
        self._steady = None

    def surprise(self, picture: Picture, time: float) -> tuple[float, float]:
        """How far the scene has moved since the last thumbnail, less its steady motion, in pixels."""
        if self._steady is None:
            dx, dy, seconds = self._last_shift(picture)
            self._steady = (dx / seconds, dy / seconds) if seconds > 0 else (0.0, 0.0)
        self._remember(picture, time)
        dx, dy, seconds = self._last_shift(picture)
        return dx - self._steady[0] * seconds, dy - self._steady[1] * seconds

    def _remember(self, picture: Picture, time: float) -> None:
        self._newest = 1 - self._newest
        self._times[self._newest] = time
        sample_grey(picture.memory, picture.layout, 0, 0, picture.width, picture.height, self._thumbnails[self._newest])

    def _last_shift(self, picture: Picture) -> tuple[float, float, float]:
        """The shift between the two thumbnails and the time that it took; all zero if they do not match."""
        taper(self._thumbnails, self._window, self._tapered)
        forward(self._tapered, self._spectra)
        cross_phase(self._spectra, self._newest, self._blur)
        inverse(self._spectra[:1], self._tapered[:1])
        column, row, peak = find_peak(self._tapered[0])
        if peak < LEAST_PEAK:
            return 0.0, 0.0, 0.0
        dx, dy = (column / COLUMNS + 0.5) % 1 - 0.5, (row / ROWS + 0.5) % 1 - 0.5
        return dx * picture.width, dy * picture.height, self._times[self._newest] - self._times[1 - self._newest]


@kernel
def taper(planes: Floats3, window: Floats2, tapered: Floats3) -> None:
    source, weights, target = planes.reshape(len(planes), -1), window.reshape(-1), tapered.reshape(len(planes), -1)
    for plane in range(len(planes)):
        mean = mean_of(source[plane])
        for pixel in range(len(weights)):
            target[plane, pixel] = (source[plane, pixel] - mean) * weights[pixel]


@kernel
def cross_phase(spectra: Spectra, newest: int, gains: Floats2) -> None:
    """Replace the first of two spectra by the phase of the newer against the older, times the gains."""
    flat, flat_gains = spectra.reshape(2, -1), gains.reshape(-1)
    for frequency in range(flat.shape[1]):
        product = flat[newest, frequency] * flat[1 - newest, frequency].conjugate()
        size = np.sqrt(product.real * product.real + product.imag * product.imag)
        flat[0, frequency] = product * (flat_gains[frequency] / (size + f32(1)))
