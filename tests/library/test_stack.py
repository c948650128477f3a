"""Kernels work on their thread's stack."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge_tld import Tracker
from edge_tld.tracking.stack import LEAST_STACK
from tests.library.child import python
from tests.library.footage import eventful_clip, track

pytestmark = pytest.mark.slow

ON_A_SMALL_STACK = """
import runpy, sys, threading
import edge_tld.tracker
sys.argv[1:] = "0", "4"
threading.stack_size({})
threading.Thread(target=runpy.run_module, args=["tests.library.random_runs", None, "__main__"]).start()
"""


def test_the_least_stack_is_enough_for_every_preset():
    assert python("-c", ON_A_SMALL_STACK.format(LEAST_STACK)) == python("-m", "tests.library.random_runs", "0", "4")


def test_a_smaller_stack_is_refused():
    tracker, usual = Tracker(), threading.stack_size(128 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="stack of 128 KB"):
            pool.submit(track, tracker, eventful_clip()).result()
    finally:
        threading.stack_size(usual)
