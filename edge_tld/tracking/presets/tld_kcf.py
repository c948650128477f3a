"""`tld-kcf`: "A Visual Object Tracking Algorithm Based on Improved TLD"."""

from __future__ import annotations

import dataclasses

from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.detect.grid_searches import LocalSearch
from edge_tld.tracking.detect.scale_grid import ScaleGrid
from edge_tld.tracking.follow.failure import FailureTest
from edge_tld.tracking.follow.kcf import Kcf
from edge_tld.tracking.follow.kcf_follower import KcfFollower
from edge_tld.tracking.parts import Parts
from edge_tld.tracking.presets.tld import with_third_stage
from edge_tld.tracking.verify.kcf_integrator import KcfIntegrator
from edge_tld.tracking.verify.third_stage import NearestNeighbour

LEAST_SPREAD = 0.12  # of the peaks, as a share of their mean


def assemble(config: TrackerConfig, box: Box) -> Parts:
    stage, failure = NearestNeighbour(), FailureTest(config.failure_sigmas, LEAST_SPREAD)
    tld = with_third_stage(config, box, stage, stage.size)
    return dataclasses.replace(
        tld,
        follower=KcfFollower(Kcf(box.w / box.h), failure),
        search=LocalSearch(ScaleGrid(tld.detector.scanner, box)),
        integrator=KcfIntegrator(tld.detector, stage),
        learners={**tld.learners, "failure": failure},
    )
