"""`tld`: Kalal's tracker, which both papers start from. Their presets change some of its parts."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.detect.cascade import Cascade, Limits
from edge_tld.tracking.detect.ferns import Ferns, aligned_pairs
from edge_tld.tracking.detect.grid_searches import FullSearch
from edge_tld.tracking.detect.scale_grid import ScaleGrid
from edge_tld.tracking.detect.scanner import Scanner
from edge_tld.tracking.follow.median_flow import MedianFlow
from edge_tld.tracking.learn.correlation_model import CorrelationModel
from edge_tld.tracking.learn.kalal_experts import FERN_THRESHOLD, KalalExperts
from edge_tld.tracking.parts import Parts
from edge_tld.tracking.verify.kalal_integrator import KalalIntegrator
from edge_tld.tracking.verify.third_stage import NearestNeighbour, ThirdStage

STEPS = 10  # to a window, each way
FERNS, COMPARISONS = 10, 13
VARIANCE, CANDIDATES = 0.5, 100
SEED = 0


def assemble(config: TrackerConfig, box: Box) -> Parts:
    return with_third_stage(config, box, NearestNeighbour(), NearestNeighbour.size)


def with_third_stage(config: TrackerConfig, box: Box, stage: ThirdStage, longest: int) -> Parts:
    """`longest` is the size of the longest vector that the stage may choose."""
    random = np.random.default_rng(SEED)
    ferns = Ferns(aligned_pairs(random, FERNS, COMPARISONS, STEPS))
    scanner = Scanner(STEPS, STEPS, 0, ferns, None)
    model = CorrelationModel(longest, config.max_positives, config.max_negatives)
    detector = Cascade(scanner, stage, model, Limits(VARIANCE, FERN_THRESHOLD, CANDIDATES, CANDIDATES, apart=0))
    grid = ScaleGrid(scanner, box)
    return Parts(
        MedianFlow(),
        FullSearch(grid),
        detector,
        KalalIntegrator(detector, stage),
        KalalExperts(detector, stage, grid, random),
        {"ferns": ferns, "model": model, "cascade": detector},
    )
