"""Getting the kernels into a process that only tracks, without the compiler's time and memory."""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.kernel_cache import cache_directory, is_warm

log = logging.getLogger(__name__)

NEWEST_KNOWN_NUMBA = (0, 68)  # raise it once tests/service/test_kernel_loading.py passes with a later one

_COMPILE = """
import sys
sys.modules["scipy"] = None
sys.path[:] = sys.argv[2:]
from edge_tld.tracker import warm_up
from edge_tld.tracking.config import TrackerConfig
warm_up(TrackerConfig.model_validate_json(sys.argv[1]))
"""


def fill_cache(config: TrackerConfig, should_stop: Callable[[], bool] = lambda: False) -> None:
    """Compiles in a child, which can be stopped at once, and takes the compiler's memory away with it.

    Whatever this leaves undone, `Tracker` does in this process, and reports the error if there is one.
    """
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


@functools.cache
def load_kernels_lightly() -> None:
    """Makes numba read only machine code from its cache, and put off what it would need in order to compile more.

    That is all that it could ever compile, and each kernel's LLVM bitcode. numba has no setting for this, so it is
    done through internals, and only in versions where they are known. Any other loads in its usual way.
    """
    import numba

    if numba.version_info.short > NEWEST_KNOWN_NUMBA:
        return
    from llvmlite.binding import parse_assembly, parse_bitcode
    from numba.core.caching import Cache, CompileResultCacheImpl
    from numba.core.runtime import rtsys

    no_bitcode, usual_rebuild = parse_assembly("").as_bitcode(), CompileResultCacheImpl.rebuild

    def load_overload(cache: Any, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # in place of `context.refresh`, which the compiler calls for itself
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    def rebuild(cache: Any, context: Any, stored: tuple[Any, ...]) -> Any:
        (name, kind, (machine_code, bitcode)), function, *others = stored
        context.codegen()._engine._defined_symbols.add(function.llvm_cpython_wrapper_name)
        result = usual_rebuild(cache, context, ((name, kind, (machine_code, no_bitcode)), function, *others))
        result.library._get_module_for_linking = lambda: parse_bitcode(bitcode)  # for a caller that is compiled later
        return result

    Cache.load_overload, CompileResultCacheImpl.rebuild = load_overload, rebuild
