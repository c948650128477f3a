"""A pose's methods, for kernels, which see only its fields."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.kernel import f32, helper


@helper
def scaled(pose: Pose, across: float, down: float) -> Pose:
    return Pose(pose.x, pose.y, pose.w * f32(across), pose.h * f32(down), pose.angle)


@helper
def moved(pose: Pose, across: float, down: float) -> Pose:
    """As `Pose.adjusted` does: along its own axes, by shares of its size."""
    dx, dy, cosine, sine = f32(across) * pose.w, f32(down) * pose.h, np.cos(pose.angle), np.sin(pose.angle)
    return Pose(pose.x + dx * cosine - dy * sine, pose.y + dx * sine + dy * cosine, pose.w, pose.h, pose.angle)
