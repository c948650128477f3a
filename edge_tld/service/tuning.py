"""Process-wide settings for a program that does nothing but track. The library never touches them."""

from __future__ import annotations

import ctypes
import gc
import mmap
import sys

import psutil

_SWITCH_SECONDS = 0.0005
_PR_SET_TIMERSLACK = 29


def favour_the_loop() -> None:
    """Call on the loop's thread, once everything is loaded."""
    gc.freeze()  # or each full collection would walk numba's objects, for tens of milliseconds
    sys.setswitchinterval(_SWITCH_SECONDS)  # every kernel gives up the GIL, and must get it back soon
    if sys.platform == "linux":
        _release_the_compiler()
        # By default Linux may wake a thread 50 µs late, which a paced source would add to every frame's age.
        ctypes.CDLL(None).prctl(_PR_SET_TIMERSLACK, *map(ctypes.c_ulong, (1000, 0, 0, 0)))


def _release_the_compiler() -> None:
    """Loading the kernels maps in some 60 MB of LLVM, which nothing calls again.

    Linux holds on to mapped code for longer than to other cached files. Pages that are an unchanged copy of
    their file can be handed back at no risk: if one is wanted after all, it is read in again.
    """
    madvise = ctypes.CDLL(None).madvise
    for mapping in psutil.Process().memory_maps(grouped=False):
        is_unchanged = "w" not in mapping.perms and mapping.anonymous == 0 and mapping.swap == 0
        if is_unchanged and mapping.path.endswith("libllvmlite.so"):
            start, end = (int(address, 16) for address in mapping.addr.split("-"))
            madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
