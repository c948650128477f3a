"""numba's cache, read lightly. Each step is a new process, with one function that calls another."""

import numba
import pytest

from edge_tld.service.kernel_loading import NEWEST_KNOWN_NUMBA
from tests.library.child import ROOT, python

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(numba.version_info.short > NEWEST_KNOWN_NUMBA, reason="this numba loads in its usual way"),
]

FUNCTIONS = """
import numba
import numpy as np

@numba.njit(cache=True)
def callee(count):
    if count < 0:
        raise ValueError("negative")
    return np.ones(count)

@numba.njit(cache=True)
def caller(count):
    return len(callee(count)) + 1
"""
START = """
import sys
from edge_tld.service import kernel_loading
{}
kernel_loading.load_kernels_lightly()
from functions import callee, caller
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "functions.py").write_text(FUNCTIONS)
    path = f"{tmp_path}:{ROOT}"
    return lambda script, first="": python("-c", START.format(first) + script, PYTHONPATH=path)


def test_a_cached_kernel_runs_without_the_compilers_library_unless_numba_is_unknown(run):
    script = "print(callee(2).tolist(), len(callee.stats.cache_hits), 'numba.np.linalg' in sys.modules)"
    assert run(script) == "[1.0, 1.0] 0 True"
    assert run(script) == "[1.0, 1.0] 1 False"
    assert run(script, "kernel_loading.NEWEST_KNOWN_NUMBA = 0, 1") == "[1.0, 1.0] 1 True"
    assert run("try: callee(-1)\nexcept ValueError as error: print(error)") == "negative"


def test_a_kernel_that_is_compiled_later_takes_in_its_cached_callee(run):
    run("callee(2)")
    assert run("callee(2); print(len(callee.stats.cache_hits), caller(2))") == "1 3"
    assert run("print(caller(2), len(caller.stats.cache_hits), callee.signatures)") == "3 1 []"
