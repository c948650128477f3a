"""Joining the refiner's box to the aligned one, each by how sure it is."""

from __future__ import annotations

import math

from edge_tld.tracking.box import Pose
from edge_tld.tracking.networks.refiner import Refinement
from edge_tld.tracking.parameters import RefinerParameters

LARGEST = 0.4  # share of the box, or logarithm of its size
FOUND_VARIANCE = 0.1**2  # of a box that the detector placed
_NONE = (0.0, 0.0, 0.0, 0.0)


class Framing:
    """The offsets from the box that the filter and the template hold to the one that is reported.

    They would undo a correction made to their own box, so it is kept apart, and handed over no faster than they learn.
    Each offset has a Kalman filter whose process noise is the template's mismatch: a rigid target is hardly corrected.
    """

    def __init__(self, parameters: RefinerParameters) -> None:
        self._parameters = parameters
        self.restart(found=False)

    def restart(self, found: bool) -> None:
        self._offsets: tuple[float, ...] = _NONE
        self._variances = [FOUND_VARIANCE * found] * 4
        self._wander = self._seconds = 0.0

    def apply(self, pose: Pose) -> Pose:
        return pose.adjusted(*self._offsets)

    def age(self, seconds: float, mismatch: float) -> None:
        self._wander += seconds * (self._parameters.wander * (mismatch / self._parameters.rigid) ** 2) ** 2
        self._seconds += seconds
        kept, (across, down, wider, taller) = math.exp(-seconds / self._parameters.centre_seconds), self._offsets
        self._offsets = kept * across, kept * down, wider, taller

    def correct(self, pose: Pose, refinement: Refinement) -> Pose:
        """Take in the refiner's answer about the reported box, and return the inner box with its share of that."""
        parameters, offsets = self._parameters, []
        sure = 0.5 + 0.5 * math.tanh((refinement.same - parameters.half_trusted) / 2)
        trust = sure * (1 - refinement.covered) ** parameters.cover_power
        for axis, (offset, error, spread) in enumerate(
            zip(self._offsets, refinement.offsets, refinement.spreads, strict=True)
        ):
            variance = self._variances[axis] + self._wander * (parameters.centre_wander**2 if axis < 2 else 1)
            gain = trust * variance / (variance + spread**2)
            ignored = parameters.centre_ignored if axis < 2 else parameters.ignored
            error -= ignored * min(max(error, -parameters.tolerance * spread), parameters.tolerance * spread)
            gain *= parameters.shrink_share if axis >= 2 and error < 0 else 1
            self._variances[axis] = (1 - gain) * variance
            offsets.append(min(max(offset + gain * error, -LARGEST), LARGEST))
        merged = -math.expm1(-self._seconds / parameters.merge_seconds)
        self._wander = self._seconds = 0.0
        across, down, wider, taller = offsets
        self._offsets = across, down, (1 - merged) * wider, (1 - merged) * taller
        return pose.adjusted(0, 0, merged * wider, merged * taller)
