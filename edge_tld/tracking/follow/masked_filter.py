"""A linear correlation filter on HOG and colour, masked to the box so that its wide window teaches only background.

As in STRCF, each update pulls toward the present filter and keeps no old samples. It is one least-squares step for
each frequency, and then the mask. The masked filter has few taps, so sliding it costs less than a transform.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.features.colour import ColourModel
from edge_tld.tracking.features.gather import Source
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.poses import moved, scaled
from edge_tld.tracking.follow.correlation import LONGEST_REACH, Filter, respond, train
from edge_tld.tracking.follow.window import CHANNELS, Window, describe_window
from edge_tld.tracking.kernel import Floats, kernel
from edge_tld.tracking.lanes import LANES
from edge_tld.tracking.parameters import FilterParameters

FIRST_UPDATES = 8


class Peak(NamedTuple):
    pose: Pose
    height: float


class Response(NamedTuple):
    """What the filter found in one window, and all that it needs to learn from it."""

    best: Peak
    second: Peak
    searched: Pose
    window: Window


class MaskedFilter:
    def __init__(self, parameters: FilterParameters, colours: ColourModel, aspect: float) -> None:
        """The window stretches with the box, so the mask never changes."""
        self._parameters, self._colours, self._cells = parameters, colours, parameters.cells // LANES * LANES
        cells, stretch = self._cells, min(max(math.sqrt(aspect), 0.5), 2.0)
        side, self._middle = cells / parameters.padding, cells // 2 - 1
        self._w, self._h = side * stretch, side / stretch
        mask = np.outer(*[_coverage(length * parameters.mask) for length in (self._h, self._w)])
        taper = np.cos(np.pi * (np.arange(cells) - self._middle) / cells).clip(0)
        turns = 2 * np.pi * np.outer(np.arange(cells), np.arange(cells)) / cells
        self._filter = Filter(
            taps=np.zeros((CHANNELS, *mask.shape), np.float32),
            bias=np.zeros(2, np.float32),
            mask=mask,
            box=np.outer(*[_coverage(length) / np.float32(length) for length in (self._h, self._w)])[None],
            taper=np.outer(taper, taper).astype(np.float32),
            hartley=(np.cos(turns) + np.sin(turns)).astype(np.float32),
            colour_mix=parameters.colour_mix,
            label_width=parameters.label_width * side,
            step=parameters.step,
        )

    def start(self, picture: Picture, pose: Pose) -> None:
        self._learn_colours(self.locate(picture, pose).window, 0.0, 0.0, rate=1.0)
        channels = self.locate(picture, pose).window.channels  # now with the likelihood
        for update in range(FIRST_UPDATES):
            train(self._filter, channels, self._middle, self._middle, self._parameters.inertia / (1 if update else 10))

    def locate(self, picture: Picture, pose: Pose) -> Response:
        """The two best matches of the pose's size in the window around it."""
        window = Window.blank(self._cells)
        x, y, height, other_x, other_y, other_height = find_peaks(
            picture, pose, self._w, self._h, self._filter, self._colours.likelihood, window
        )
        best, second = make(Peak, (pose.at(x, y), height)), make(Peak, (pose.at(other_x, other_y), other_height))
        return make(Response, (best, second, pose, window))

    def learn(self, response: Response, target: Pose, seconds: float) -> None:
        across, down = self._cells_off(response, target)
        x, y = self._middle + across, self._middle + down
        train(self._filter, response.window.channels, x, y, self._parameters.inertia)
        self._learn_colours(response.window, across, down, -math.expm1(-seconds / self._parameters.colour_seconds))

    def palette(self, response: Response, pose: Pose) -> float:
        """How much of the target's colour histogram a box in the window shares."""
        return self._colours.likeness(response.window.bins, *self._in_colours(*self._cells_off(response, pose)))

    def memory(self) -> dict[str, np.ndarray]:
        return {"taps": self._filter.taps, "bias": self._filter.bias}

    def _learn_colours(self, window: Window, across: float, down: float, rate: float) -> None:
        self._colours.learn(window.bins, *self._in_colours(across, down), rate)

    def _cells_off(self, response: Response, pose: Pose) -> tuple[float, float]:
        across, down = response.searched.offset_to(pose.x, pose.y)
        return across * self._w, down * self._h

    def _in_colours(self, across: float, down: float) -> tuple[float, float, float, float]:
        middle = 2 * self._middle + 1
        return middle + 2 * across, middle + 2 * down, 2 * self._w, 2 * self._h


def _coverage(length: float) -> np.ndarray:
    """How much of each of an odd number of cells lies within a span of this length about the middle one."""
    reach = min(math.ceil(length / 2 - 0.5), LONGEST_REACH)
    return (length / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1))).clip(0, 1).astype(np.float32)


@kernel
def find_peaks(
    source: Source, pose: Pose, w: float, h: float, filter: Filter, likelihood: Floats, window: Window
) -> tuple[float, float, float, float, float, float]:
    """Fill the window around a pose that is `w` by `h` cells, and give what `respond` does, in the picture's pixels."""
    cells = len(filter.taper)
    describe_window(source, scaled(pose, cells / w, cells / h), likelihood, filter.taper, window)
    x, y, height, other_x, other_y, other_height = respond(filter, window.channels)
    middle = cells // 2 - 1
    best = moved(pose, (x - middle) / w, (y - middle) / h)
    second = moved(pose, (other_x - middle) / w, (other_y - middle) / h)
    return best.x, best.y, height, second.x, second.y, other_height
