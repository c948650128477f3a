"""A linear correlation filter on HOG and colour, masked to the box so that its wide window teaches only background.

Each lesson is one regularised least-squares step per frequency, from the present filter, and then the mask.
Names that end in _f are spectra.
"""

from __future__ import annotations

import math

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.window import LIKELIHOOD_WEIGHT, Window
from edge_tld.tracking.follow.fourier import find_peak, forward, inverse, spectra_for
from edge_tld.tracking.kernel import Floats2, Floats3, Spectra, Spectrum, f32, index, kernel

COLOUR_MIX = 0.19  # share of the box's mean colour likelihood in the response
LABEL_WIDTH = 0.095  # of the box's side
INERTIA = 130.0  # pull toward the present filter
STEP = 2.4  # over-relaxed, because the mask takes most of a step away again
MASK = 1.1  # of the box, so that it takes in the target's outline
BIAS = 0.1  # cells; a peak further off than this is a better place for the box
FIRST_LESSONS = 8
TAPER = 0.98  # power of the window's cosine


class MaskedFilter:
    def __init__(self, window: Window, aspect: float, padding: float) -> None:
        """The window is `padding` box sides across. It stretches with the box, so the mask never changes."""
        cells, side, stretch = window.cells, window.cells / padding, min(max(math.sqrt(aspect), 0.5), 2.0)
        self._window, self._w, self._h = window, side * stretch, side / stretch
        self._features_f, self._filter_f = spectra_for(window.channels), spectra_for(window.channels)
        self._response = np.zeros((1, cells, cells), np.float32)
        self._response_f, self._label_f = spectra_for(self._response), spectra_for(self._response)
        self._likelihood, self._box_colour = window.channels[-1], np.zeros((cells, cells), np.float32)
        self._shift = 0.0, 0.0
        self._origin: tuple[float, float] = window.middle, window.middle  # where a target that has not moved peaks

        reach, cyclic_reach = np.arange(cells) - window.middle, np.abs(np.fft.fftfreq(cells, 1 / cells))
        taper, label = np.cos(np.pi * reach / cells).clip(0) ** TAPER, np.exp(-0.5 * (reach / LABEL_WIDTH / side) ** 2)
        self._taper = _outer(taper, taper)
        self._mask = _outer(*[(length * MASK / 2 + 0.5 - cyclic_reach).clip(0, 1) for length in (self._h, self._w)])
        forward(_outer(label, label)[None], self._label_f)

    def start(self, picture: Picture, box: Box) -> None:
        self._look(picture, box)
        self._window.teach_colours(0.0, 0.0, self._w, self._h)
        self._look(picture, box)  # now with the likelihood
        for lesson in range(FIRST_LESSONS):
            self._train(INERTIA if lesson else INERTIA / 10)
        self._calibrate()

    def locate(self, picture: Picture, box: Box) -> tuple[Box, float, float, float]:
        """The best match of the box's size in the window around it, and its peak, colour contrast and rivalry."""
        self._look(picture, box)
        column, row, peak, colour, rivalry = self._respond()
        self._shift = across, down = column - self._origin[0], row - self._origin[1]
        return box.moved(across * box.w / self._w, down * box.h / self._h), peak, colour, rivalry

    def learn(self) -> None:
        """Learn from the window of the last `locate`, with the target where it was found."""
        self._train(INERTIA)
        self._calibrate()
        self._window.teach_colours(*self._shift, self._w, self._h)

    def memory(self) -> dict[str, np.ndarray]:
        return {"spectra": self._filter_f}

    def _look(self, picture: Picture, box: Box) -> None:
        self._window.describe(picture, *box.centre, box.w / self._w, box.h / self._h)
        average_over_box(self._likelihood, self._w, self._h, self._box_colour)
        multiply_planes(self._window.channels, self._taper)
        forward(self._window.channels, self._features_f)

    def _respond(self) -> tuple[float, float, float, float, float]:
        correlate(self._features_f, self._filter_f, self._response_f)
        inverse(self._response_f, self._response)
        return read_response(self._response[0], self._box_colour, self._taper)

    def _calibrate(self) -> None:
        """The peak on the window just learnt is a little off the label. Left in, that would add up as drift."""
        column, row, *_ = self._respond()
        middle = self._window.middle
        x, y = column - self._shift[0] - middle, row - self._shift[1] - middle
        self._origin = middle + min(max(x, -BIAS), BIAS), middle + min(max(y, -BIAS), BIAS)

    def _train(self, inertia: float) -> None:
        weights = self._window.channels  # free until the next look
        step_toward_label(self._features_f, self._label_f[0], *self._shift, inertia, self._filter_f)
        inverse(self._filter_f, weights)
        multiply_planes(weights, self._mask)
        forward(weights, self._filter_f)


def _outer(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    return np.outer(down, across).astype(np.float32)


@kernel
def average_over_box(plane: Floats2, w: float, h: float, means: Floats2) -> None:
    """The mean of a box around each cell. Rows run on into each other, which only the tapered rim can see."""
    source, target, count = plane.reshape(-1), means.reshape(-1), plane.size
    padded = np.zeros(3 * count, np.float32)
    for side, stride in ((w, 1), (h, plane.shape[1])):
        for cell in range(count):
            padded[count + cell] = source[cell]
        target[:] = 0
        reach = int(side * f32(0.5) + f32(0.5))
        for tap in range(-reach, reach + 1):
            weight = min(side * f32(0.5) + f32(0.5) - f32(abs(tap)), f32(1)) / side
            for cell in range(count):
                target[cell] += weight * padded[index(count + tap * stride + cell)]
        source = target


@kernel
def multiply_planes(planes: Floats3, factors: Floats2) -> None:
    flat, flat_factors = planes.reshape(len(planes), -1), factors.reshape(-1)
    for plane in range(len(flat)):
        for cell in range(len(flat_factors)):
            flat[plane, cell] *= flat_factors[cell]


@kernel
def correlate(features_f: Spectra, filter_f: Spectra, response_f: Spectra) -> None:
    features, weights = features_f.reshape(len(filter_f), -1), filter_f.reshape(len(filter_f), -1)
    response = response_f.reshape(-1)
    response[:] = 0
    for channel in range(len(features)):
        for frequency in range(len(response)):
            response[frequency] += features[channel, frequency] * weights[channel, frequency]


@kernel
def read_response(response: Floats2, box_colour: Floats2, taper: Floats2) -> tuple[float, float, float, float, float]:
    """Mix the colour score in, and find the peak's column, row, height and colour, and its nearest rival's share.

    The peak is erased.
    """
    flat, colours, weights = response.reshape(-1), box_colour.reshape(-1), taper.reshape(-1)
    for cell in range(len(flat)):
        flat[cell] += f32(COLOUR_MIX / LIKELIHOOD_WEIGHT) * weights[cell] * colours[cell]
    column, row, peak = find_peak(response)
    rows, columns = response.shape
    y, x = min(int(row + f32(0.5)), rows - 1), min(int(column + f32(0.5)), columns - 1)
    response[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 0
    bits, highest = flat.view(np.int32), np.int32(0)  # positive floats sort as their bits do, which vectorises
    for cell in range(len(bits)):
        highest = max(highest, bits[cell])
    rival = f32(np.int32(highest).view(np.float32))
    return column, row, peak, box_colour[y, x] / f32(LIKELIHOOD_WEIGHT), rival / max(peak, f32(1e-3))


@kernel
def step_toward_label(
    features_f: Spectra, label_f: Spectrum, across: float, down: float, inertia: float, filter_f: Spectra
) -> None:
    """Move the filter so that its response nears the label, shifted to where the target was found."""
    channels, rows, columns = features_f.shape
    features, weights = features_f.reshape(channels, -1), filter_f.reshape(channels, -1)
    errors, power = np.empty(rows * columns, np.complex64), np.full(rows * columns, inertia)
    turn = f32(-2 * np.pi) / f32(rows)
    column_turn = np.complex64(complex(np.cos(turn * across), np.sin(turn * across)))
    for row in range(rows):
        angle = turn * down * f32(row if 2 * row < rows else row - rows)
        phase = np.complex64(complex(np.cos(angle), np.sin(angle)))
        for column in range(columns):
            errors[row * columns + column] = label_f[row, column] * phase
            phase *= column_turn
    for channel in range(channels):
        for frequency in range(len(errors)):
            feature = features[channel, frequency]
            errors[frequency] -= feature * weights[channel, frequency]
            power[frequency] += feature.real * feature.real + feature.imag * feature.imag
    for frequency in range(len(errors)):
        errors[frequency] *= f32(STEP) / power[frequency]
    for channel in range(channels):
        for frequency in range(len(errors)):
            weights[channel, frequency] += features[channel, frequency].conjugate() * errors[frequency]
