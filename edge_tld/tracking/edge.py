"""The parts of `edge`, which joins the two papers. `lean` has the same parts, with less of everything."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.detect.cascade import Cascade, Limits
from edge_tld.tracking.detect.ferns import Ferns, random_pairs
from edge_tld.tracking.detect.object_model import ObjectModel
from edge_tld.tracking.detect.scanner import Scanner
from edge_tld.tracking.detect.search import SlicedSearch
from edge_tld.tracking.features.appearance import Appearance
from edge_tld.tracking.features.colour import ColourModel
from edge_tld.tracking.follow.follower import FilterFollower
from edge_tld.tracking.integrator import BeliefIntegrator
from edge_tld.tracking.learn.experts import PNExperts
from edge_tld.tracking.learn.verifier import Verifier
from edge_tld.tracking.parts import Parts

WINDOW_STEPS, RIM = 10, 1
FERNS, BRIGHTNESS_BITS = 16, 4  # each fern also compares two pixels' Cb, and two pixels' Cr
PER_TILE, APART = 3, 5  # the cascade's `Limits`
SEED = 0


def assemble(config: TrackerConfig, pose: Pose) -> Parts:
    parameters, aspect, random = config.parameters(), pose.w / pose.h, np.random.default_rng(SEED)
    colours, search, learning = ColourModel(), parameters.search, parameters.learning
    follower = FilterFollower(parameters, colours, aspect, config.failure_sigmas)

    stretch = min(max(aspect**0.25, 0.6), 1.6)
    columns, rows = round(WINDOW_STEPS * stretch), round(WINDOW_STEPS / stretch)
    ferns = Ferns(random_pairs(random, [[0] * BRIGHTNESS_BITS + [1, 2]] * FERNS, rows + 2 * RIM, columns + 2 * RIM))
    scanner = Scanner(columns, rows, RIM, ferns, colours)
    model = ObjectModel(Appearance.size, config.max_positives, config.max_negatives, learning.settle_seconds)
    detector = Cascade(scanner, Appearance(), model, Limits(search.variance, -1.0, PER_TILE, search.candidates, APART))
    verifier = Verifier(parameters, detector)
    return Parts(
        follower,
        SlicedSearch(search, scanner, aspect, parameters.follower.young_seconds),
        detector,
        BeliefIntegrator(parameters, verifier, follower, model),
        PNExperts(learning, detector, verifier, random),
        {"follower": follower, "ferns": ferns, "model": model, "cascade": detector, "verifier": verifier},
    )
