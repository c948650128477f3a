import numpy as np
import pytest

from edge_tld.tracking.detect.object_model import EMPTY
from edge_tld.tracking.learn.discriminant import LEAST_VARIANCE, SIZE, project


@pytest.mark.parametrize("seed", range(5))
def test_the_projection_is_that_of_the_samples_in_use(seed):
    random = np.random.default_rng(seed)
    centres = random.uniform(80, 170, (2, SIZE)).repeat((6, 10), axis=0)
    vectors = random.normal(centres, 12).clip(0, 255).astype(np.uint8)
    stamps = np.zeros((2, 16), np.float32)
    stamps[:, [4, 5, 15]] = EMPTY
    positives, negatives = vectors[:4].astype(float), vectors[6:15].astype(float)
    apart = positives.mean(axis=0) - negatives.mean(axis=0)
    weights = apart / (positives.var(axis=0) + negatives.var(axis=0) + LEAST_VARIANCE)
    expected = (vectors - negatives.mean(axis=0)) @ weights / (apart @ weights)
    assert [project(vectors, stamps, 6, vector) for vector in vectors] == pytest.approx(expected, abs=1e-3)
    assert expected[5] > 0.8 > 0.2 > expected[15]
