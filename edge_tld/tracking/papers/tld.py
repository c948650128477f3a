"""`tld`: Kalal's tracker, which both papers start from. Their presets change some of its parts."""

from __future__ import annotations

import itertools

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.detect.cascade import Cascade, Limits
from edge_tld.tracking.detect.scanner import Scanner
from edge_tld.tracking.papers.correlation_model import CorrelationModel
from edge_tld.tracking.papers.deep_ferns import DeepFerns
from edge_tld.tracking.papers.grid_searches import FullSearch
from edge_tld.tracking.papers.kalal_experts import FERN_THRESHOLD, KalalExperts
from edge_tld.tracking.papers.kalal_integrator import KalalIntegrator
from edge_tld.tracking.papers.median_flow import MedianFlow
from edge_tld.tracking.papers.scale_grid import ScaleGrid
from edge_tld.tracking.papers.third_stage import NearestNeighbour, ThirdStage
from edge_tld.tracking.parts import Parts

STEPS = 10  # to a window, each way
FERNS, COMPARISONS = 10, 13
VARIANCE, CANDIDATES = 0.5, 100
SEED = 0


def assemble(config: TrackerConfig, pose: Pose) -> Parts:
    return with_third_stage(config, pose, NearestNeighbour(), NearestNeighbour.size)


def with_third_stage(config: TrackerConfig, pose: Pose, stage: ThirdStage, longest: int) -> Parts:
    """`longest` is the size of the longest vector that the stage may choose."""
    random = np.random.default_rng(SEED)
    ferns = DeepFerns(aligned_pairs(random, FERNS, COMPARISONS, STEPS))
    scanner = Scanner(STEPS, STEPS, 0, ferns, None)
    model = CorrelationModel(longest, config.max_positives, config.max_negatives)
    detector = Cascade(scanner, stage, model, Limits(VARIANCE, FERN_THRESHOLD, CANDIDATES, CANDIDATES, apart=0))
    grid = ScaleGrid(scanner, pose)
    return Parts(
        MedianFlow(),
        FullSearch(grid),
        detector,
        KalalIntegrator(detector, stage),
        KalalExperts(detector, stage, grid, random),
        {"ferns": ferns, "model": model, "cascade": detector},
    )


def aligned_pairs(random: np.random.Generator, ferns: int, comparisons: int, side: int) -> np.ndarray:
    """Kalal's comparisons on a square window's brightness: two pixels of one row or column, and no pair twice."""
    rows = [(0, line, a, line, b) for line in range(side) for a, b in itertools.combinations(range(side), 2)]
    pairs = np.array(rows + [(0, a, line, b, line) for _, line, a, _, b in rows], np.int32)
    return random.choice(pairs, (ferns, comparisons), replace=False)
