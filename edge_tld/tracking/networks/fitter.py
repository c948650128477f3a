"""The box fitter: the box of the object in the middle of a view."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.tone import Levels
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.lanes import LANES
from edge_tld.tracking.networks.crop import CROP, forward_view
from edge_tld.tracking.networks.layers import Layer, chain_of
from edge_tld.tracking.snapshot import VIEW


class Guess(NamedTuple):
    pose: Pose
    overlap: float  # that the network expects with the true box


class Fitter:
    def __init__(self) -> None:
        body = Layer("body.0", stride=2), Layer("body.1", stride=2), Layer("body.2"), Layer("head.0", stride=2)
        head = Layer("head.1", margin=0), Layer("head.2", margin=0), Layer("head.3", margin=0, rectified=False)
        self._chain = chain_of("fitter", CROP, *body, *head)

    def guess(self, frame: Frame, pose: Pose, mirrored: bool = False) -> Guess:
        view = Levels().picture(frame, pose).view(pose)
        if mirrored:
            view[:VIEW], view[VIEW:] = view[:VIEW, ::-1], view[VIEW:].reshape(VIEW, -1)[:, ::-1].reshape(-1, VIEW)
        (across, *rest), odds = self.answer(view)
        return Guess(pose.adjusted(-across if mirrored else across, *rest), 0.5 + 0.5 * math.tanh(odds / 2))

    def answer(self, view: np.ndarray) -> tuple[tuple[float, ...], float]:
        """Offsets for `Pose.adjusted`, and the log-odds of the overlap that it expects with the true box."""
        forward_view(self._chain, view, outputs := np.empty(LANES, np.float32))
        *offsets, odds = outputs.tolist()[:5]
        return tuple([min(max(0.5 * one, -2), 2) for one in offsets]), odds
