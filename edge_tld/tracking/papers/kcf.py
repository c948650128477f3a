"""Henriques' kernelized correlation filter: ridge regression over every cyclic shift, with a Gaussian kernel on HOG."""

from __future__ import annotations

import math

import numpy as np
import rocket_fft

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.hog import describe_cells
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.peaks import find_peak
from edge_tld.tracking.kernel import Floats3, Spectra, f32, flat, helper, kernel, shaped

CELLS, CHANNELS = 32, 18
SIDES = (12, 16, 20, 24, 30, 32, 36, 40, 48, 60)  # of the grid; these transform quickly
PADDING = 2.5
LABEL_WIDTH = 0.1  # of the box's side
KERNEL_WIDTH = 0.5
RIDGE = 1e-4
_AXES = np.array([1, 2])


class Kcf:
    def __init__(self, aspect: float) -> None:
        rows, columns = (min(SIDES, key=lambda side: abs(side - CELLS * aspect**power)) for power in (-0.5, 0.5))
        self._features = np.zeros((CHANNELS, rows, columns), np.float32)
        self._features_f, self._template_f = spectra_for(self._features), spectra_for(self._features)
        self._plane = np.zeros((1, rows, columns), np.float32)
        self._plane_f, self._label_f, self._alpha_f = (spectra_for(self._plane) for _ in range(3))
        self._window = np.outer(*[np.hanning(side + 1)[1:] for side in (rows, columns)]).astype(np.float32)
        width = LABEL_WIDTH * math.sqrt(rows * columns) / PADDING
        label = np.outer(*[np.exp(-0.5 * (np.fft.fftfreq(side, 1 / side) / width) ** 2) for side in (rows, columns)])
        forward(label[None].astype(np.float32), self._label_f)

    def locate(self, picture: Picture, pose: Pose) -> tuple[Pose, float]:
        """The box moved to the response's peak, and the peak's height."""
        self._describe(picture, pose)
        self._compare(self._template_f)
        self._plane_f *= self._alpha_f
        inverse(self._plane_f, self._plane)
        column, row, peak = find_peak(self._plane[0])
        _, rows, columns = self._plane.shape
        across, down = (column / columns + 0.5) % 1 - 0.5, (row / rows + 0.5) % 1 - 0.5
        return pose.adjusted(across * PADDING, down * PADDING), peak

    def learn(self, picture: Picture, pose: Pose, rate: float) -> None:
        self._describe(picture, pose)
        self._compare(self._features_f)
        self._alpha_f += rate * (self._label_f / (self._plane_f.real.clip(0) + RIDGE) - self._alpha_f)
        self._template_f += rate * (self._features_f - self._template_f)

    def _describe(self, picture: Picture, pose: Pose) -> None:
        describe_cells(picture, pose.scaled(PADDING), self._features)
        self._features *= self._window
        forward(self._features, self._features_f)

    def _compare(self, other_f: np.ndarray) -> None:
        """Leave in `_plane_f` the spectrum of the kernel between `other_f` and every shift of the features."""
        energy = cross_power(self._features_f, other_f, self._plane_f)
        inverse(self._plane_f, self._plane)
        gaussian(self._plane, energy, KERNEL_WIDTH**2 * self._features.size)
        forward(self._plane, self._plane_f)


def spectra_for(planes: np.ndarray) -> np.ndarray:
    count, rows, columns = planes.shape
    return np.zeros((count, rows, columns // 2 + 1), np.complex64)


@kernel
def forward(planes: Floats3, spectra: Spectra) -> None:
    rocket_fft.r2c(planes, spectra, _AXES, True, f32(1), 1)


@kernel
def inverse(spectra: Spectra, planes: Floats3) -> None:
    rocket_fft.c2r(spectra, planes, _AXES, False, f32(1) / f32(planes.shape[1] * planes.shape[2]), 1)


@helper
def _power(value: complex) -> float:
    return value.real * value.real + value.imag * value.imag


@kernel
def cross_power(features_f: Spectra, other_f: Spectra, cross_f: Spectra) -> float:
    """Sum the channels' cross-power spectra, and return the two signals' energy. Their width must be even."""
    channels, rows, columns = features_f.shape
    cross = flat(cross_f)
    ones, others = shaped(features_f, (channels, len(cross))), shaped(other_f, (channels, len(cross)))
    for frequency in range(len(cross)):
        cross[frequency] = 0
    total = f32(0)
    for channel in range(channels):
        for frequency in range(len(cross)):
            one, other = ones[channel, frequency], others[channel, frequency]
            cross[frequency] += one * other.conjugate()
            total += _power(one) + _power(other)
    unpaired = f32(0)  # every column but the first and last stands for its mirror image too
    for channel in range(channels):
        for row in range(rows):
            for column in (0, columns - 1):
                unpaired += _power(features_f[channel, row, column]) + _power(other_f[channel, row, column])
    return (f32(2) * total - unpaired) / f32(rows * 2 * (columns - 1))


@kernel
def gaussian(products: Floats3, energy: float, width: float) -> None:
    """Turn each shift's dot product into the Gaussian of its squared distance."""
    shifts = flat(products)
    for shift in range(len(shifts)):
        shifts[shift] = np.exp(-max(energy - f32(2) * shifts[shift], f32(0)) / width)
