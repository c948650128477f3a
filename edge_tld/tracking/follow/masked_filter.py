"""A linear correlation filter on HOG and colour, masked to the box so that its wide window teaches only background.

Each lesson is one regularised least-squares step per frequency, from the present filter, and then the mask.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.features import colour
from edge_tld.tracking.features.colour import ColourModel, rate_colours
from edge_tld.tracking.features.hog import Hog
from edge_tld.tracking.features.patch import sample_colour
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.fourier import find_peak, forward, inverse, spectra_for
from edge_tld.tracking.kernel import Bytes3, Floats, Floats2, Floats3, Spectra, Spectrum, f32, index, kernel

GRADIENT_CHANNELS, COLOUR_CHANNELS = 8, 4
COLOUR_WEIGHTS = np.array([0.087, 0.12, 0.4], np.float32)  # brightness, chroma and likelihood, beside HOG
COLOUR_MIX = 0.19  # share of the box's mean colour likelihood in the response
LABEL_WIDTH = 0.091  # of the box's side
INERTIA = 150.0  # pull toward the present filter
STEP = 2.3  # over-relaxed, because the mask takes most of a step away again
FIRST_LESSONS = 8
TAPER = 1.4
MASK = 1.0


class Sighting(NamedTuple):
    box: Box
    peak: float
    colour: float  # how much more the box has the target's colours than the whole window has
    rivalry: float  # the highest response away from the peak, against the peak


class MaskedFilter:
    def __init__(self, aspect: float, cells: int, padding: float, colours: ColourModel) -> None:
        stretch = min(max(math.sqrt(aspect), 0.5), 2.0)
        self._target = cells / padding * stretch, cells / padding / stretch  # the box's width and height, in cells
        self._cells, self._middle = cells, cells // 2 - 1
        self._colours = colours
        self._hog = Hog(cells, cells)
        self._patch = np.zeros((3, 2 * cells, 2 * cells), np.uint8)
        self._bins = np.zeros(self._patch.shape[1:], np.int32)
        self._ratings = np.zeros(self._patch.shape[1:], np.float32)
        self._features = np.zeros((GRADIENT_CHANNELS + COLOUR_CHANNELS, cells, cells), np.float32)
        self._gradients, self._tints = self._features[:GRADIENT_CHANNELS], self._features[GRADIENT_CHANNELS:]
        self._features_f, self._filter_f = spectra_for(self._features), spectra_for(self._features)
        self._response = np.zeros((1, cells, cells), np.float32)
        self._response_f, self._label_f = spectra_for(self._response), spectra_for(self._response)
        self._box_colour = np.zeros((cells, cells), np.float32)
        self._shift = 0.0, 0.0

        reach = np.arange(cells) - self._middle
        self._window = _outer(*[np.cos(np.pi * reach / cells).clip(0) ** TAPER] * 2)
        forward(_outer(*[np.exp(-0.5 * (reach / (LABEL_WIDTH * cells / padding)) ** 2)] * 2)[None], self._label_f)
        cyclic_reach = np.abs(np.fft.fftfreq(cells, 1 / cells))
        self._mask = _outer(*[(side * MASK / 2 + 0.5 - cyclic_reach).clip(0, 1) for side in self._target[::-1]])

    def start(self, picture: Picture, box: Box) -> None:
        self.locate(picture, box)
        self._shift = 0.0, 0.0
        self._learn_colours(1.0)
        self.locate(picture, box)
        self._shift = 0.0, 0.0
        for lesson in range(FIRST_LESSONS):
            self._train(INERTIA if lesson else INERTIA / 10)

    def locate(self, picture: Picture, box: Box) -> Sighting:
        """The best match of the box's size, in the window around it."""
        x, y = box.centre
        cells, middle = self._cells, self._middle
        cell_w, cell_h = box.w / self._target[0], box.h / self._target[1]
        self._hog.describe(picture, x, y, cells * cell_w, cells * cell_h, self._gradients)
        left, top = x - (middle + 0.5) * cell_w, y - (middle + 0.5) * cell_h
        sample_colour(picture.memory, picture.layout, left, top, cells * cell_w, cells * cell_h, self._patch)
        rate_colours(self._patch, self._colours.likelihood, self._bins, self._ratings)
        describe_colours(self._patch, self._ratings, COLOUR_WEIGHTS, self._tints)
        average_over_box(self._tints[-1], *self._target, self._box_colour)
        multiply_planes(self._features, self._window)
        forward(self._features, self._features_f)
        correlate(self._features_f, self._filter_f, self._response_f)
        inverse(self._response_f, self._response)
        response = self._response[0]
        add_weighted(self._box_colour, self._window, COLOUR_MIX / COLOUR_WEIGHTS.item(2), response)
        column, row, peak = find_peak(response)
        self._shift = across, down = column - middle, row - middle
        box_colour = self._box_colour.item(round(row) % cells, round(column) % cells) / COLOUR_WEIGHTS.item(2)
        return Sighting(box.moved(across * cell_w, down * cell_h), peak, box_colour, highest_elsewhere(response, column, row) / max(peak, 1e-3))

    def learn(self) -> None:
        """Learn from the window of the last `locate`, with the target where it was found."""
        self._train(INERTIA)
        self._learn_colours(colour.RATE)

    def memory(self) -> dict[str, np.ndarray]:
        return {"spectra": self._filter_f}

    def _train(self, inertia: float) -> None:
        step_toward_label(self._features_f, self._label_f[0], *self._shift, inertia, STEP, self._filter_f)
        inverse(self._filter_f, self._features)
        multiply_planes(self._features, self._mask)
        forward(self._features, self._filter_f)

    def _learn_colours(self, rate: float) -> None:
        x, y = (2 * (self._middle + 0.5 + shift) for shift in self._shift)
        self._colours.learn(self._bins, x, y, 2 * self._target[0], 2 * self._target[1], rate)


def _outer(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    return np.outer(down, across).astype(np.float32)


@kernel
def describe_colours(patch: Bytes3, ratings: Floats2, weights: Floats, channels: Floats3) -> None:
    """Each cell's brightness, chroma and likelihood, about their means and at an even contrast."""
    _, rows, columns = channels.shape
    flat, pixels, likelihoods = channels.reshape(4, -1), patch.reshape(3, -1), ratings.reshape(-1)
    pairs = np.empty(2 * rows * columns, np.float32)
    spreads = np.empty(4, np.float32)
    for plane in range(4):
        if plane < 3:
            for pair in range(len(pairs)):
                pairs[pair] = f32(pixels[plane, 2 * pair]) + f32(pixels[plane, 2 * pair + 1])
        else:
            for pair in range(len(pairs)):
                pairs[pair] = likelihoods[2 * pair] + likelihoods[2 * pair + 1]
        for row in range(rows):
            for column in range(columns):
                upper = index(2 * row * columns + column)
                channels[plane, row, column] = (pairs[upper] + pairs[upper + index(columns)]) * f32(0.25)
        total = squares = f32(0)
        for cell in range(rows * columns):
            total += flat[plane, cell]
        for cell in range(rows * columns):
            flat[plane, cell] -= total / f32(rows * columns)
            squares += flat[plane, cell] * flat[plane, cell]
        spreads[plane] = squares / f32(rows * columns)
    chroma = weights[1] / (np.sqrt((spreads[1] + spreads[2]) * f32(0.5)) + f32(3))
    for plane, scale in enumerate((weights[0] / (np.sqrt(spreads[0]) + f32(10)), chroma, chroma, weights[2])):
        for cell in range(rows * columns):
            flat[plane, cell] *= scale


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
def add_weighted(plane: Floats2, weights: Floats2, scale: float, total: Floats2) -> None:
    flat, flat_weights, flat_total = plane.reshape(-1), weights.reshape(-1), total.reshape(-1)
    for cell in range(len(flat)):
        flat_total[cell] += scale * flat_weights[cell] * flat[cell]


@kernel
def highest_elsewhere(response: Floats2, column: float, row: float) -> float:
    """The highest response more than two cells from a peak, which is erased."""
    top, left = max(int(row - f32(1.5)), 0), max(int(column - f32(1.5)), 0)
    response[top : int(row + f32(3.5)), left : int(column + f32(3.5))] = 0
    flat, highest = response.reshape(-1), f32(0)
    for cell in range(len(flat)):
        highest = max(highest, flat[cell])
    return highest


@kernel
def correlate(features_f: Spectra, filter_f: Spectra, response_f: Spectra) -> None:
    features, weights = features_f.reshape(len(filter_f), -1), filter_f.reshape(len(filter_f), -1)
    response = response_f.reshape(-1)
    response[:] = 0
    for channel in range(len(features)):
        for frequency in range(len(response)):
            response[frequency] += features[channel, frequency] * weights[channel, frequency]


@kernel
def step_toward_label(
    features_f: Spectra, label_f: Spectrum, across: float, down: float, inertia: float, step: float, filter_f: Spectra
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
        errors[frequency] *= step / power[frequency]
    for channel in range(channels):
        for frequency in range(len(errors)):
            weights[channel, frequency] += features[channel, frequency].conjugate() * errors[frequency]
