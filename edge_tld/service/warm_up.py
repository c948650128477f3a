"""Compiling in a child process, which can be stopped at once, and takes the compiler's memory away with it."""

from __future__ import annotations

import contextlib
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable

from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.kernel_cache import cache_directory, is_warm

log = logging.getLogger(__name__)

_COMPILE = """
import sys
sys.modules["scipy"] = None
sys.path[:] = sys.argv[2:]
from edge_tld.tracker import warm_up
from edge_tld.tracking.config import TrackerConfig
warm_up(TrackerConfig.model_validate_json(sys.argv[1]))
"""


def fill_cache(config: TrackerConfig, should_stop: Callable[[], bool] = lambda: False) -> None:
    """Whatever this leaves undone, `Tracker` does in this process, and reports the error if there is one."""
    if is_warm(config):
        return
    directory = cache_directory()
    with contextlib.suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    if not os.access(directory, os.W_OK):
        log.warning("compiling at every start, since %s cannot be written: set EDGE_TLD_CACHE_DIR", directory)
        return
    log.info("compiling the tracker, once only: about a minute on a laptop, and several on a Pi")
    command = [sys.executable, "-c", _COMPILE, config.model_dump_json(), *sys.path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None and not should_stop():
                time.sleep(0.05)
        finally:
            child.kill()
