"""With bounds checks on, a stray index is an exception. The first run compiles every kernel once more."""

import pytest

from edge_tld.tracking.config import PRESETS
from tests.library.child import python

pytestmark = pytest.mark.slow

OVERRUN = """
import numpy
from edge_tld.tracking.follow.alignment import blend
try:
    blend(numpy.ones((9, 1, 1), "f4"), 0.5, numpy.ones((9, 1, 1), "f4")[:8])
except IndexError:
    print("caught")
"""


def test_random_runs_stay_in_bounds_and_finite():
    runs = python("-m", "tests.library.random_runs", "0", "30", NUMBA_BOUNDSCHECK=1)
    assert len(runs.splitlines()) == 30 * len(PRESETS)


def test_the_checks_are_really_on():
    assert python("-c", OVERRUN, NUMBA_BOUNDSCHECK=1) == "caught"
