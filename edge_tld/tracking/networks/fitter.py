"""The box fitter: the box of the object in the middle of a view."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.tone import Levels
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.networks.crop import normalise_view
from edge_tld.tracking.networks.layers import Convolution, Head
from edge_tld.tracking.snapshot import VIEW


class Guess(NamedTuple):
    pose: Pose
    overlap: float  # that the network expects with the true box


class Fitter:
    def __init__(self) -> None:
        strides = {"body.0": 2, "body.1": 2, "body.2": 1, "head.0": 2, "head.1": 1}
        self._layers = [Convolution("fitter", name, stride, int(name != "head.1")) for name, stride in strides.items()]
        self._head = Head("fitter", "head.2", "head.3")

    def guess(self, frame: Frame, pose: Pose, mirrored: bool = False) -> Guess:
        view = Levels().picture(frame, pose).view(pose)
        if mirrored:
            view[:VIEW], view[VIEW:] = view[:VIEW, ::-1], view[VIEW:].reshape(VIEW, -1)[:, ::-1].reshape(-1, VIEW)
        (across, *rest), odds = self.answer(view)
        return Guess(pose.adjusted(-across if mirrored else across, *rest), 0.5 + 0.5 * math.tanh(odds / 2))

    def answer(self, view: np.ndarray) -> tuple[tuple[float, ...], float]:
        """Offsets for `Pose.adjusted`, and the log-odds of the overlap that it expects with the true box."""
        maps = normalise_view(view)
        for layer in self._layers:
            maps = layer(maps)
        *offsets, odds = self._head(maps)
        return tuple(min(max(0.5 * one, -2), 2) for one in offsets), odds
