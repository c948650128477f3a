"""What a program that does nothing but track does to its whole process. The library never does these."""

from __future__ import annotations

import ctypes
import gc
import mmap
import os
import re
import signal
import sys
import threading
import time

GRACE_SECONDS = 1.7
_SWITCH_SECONDS = 0.0005
_PR_SET_TIMERSLACK = 29
_USUAL_GC_THRESHOLD = gc.get_threshold()
_MOSTLY_UNUSED_LIBRARIES = re.compile(r"llvmlite|cv2|opencv|openblas|libav|/av[./]|libcrypto")


class StopSignal:
    """Asks the run to end, and ends the process itself if a camera, a pipe or the compiler will not let go."""

    def __init__(self) -> None:
        self._received = False
        # Python's handlers wait for the main thread, which may be stuck in C; the pipe is written at once.
        wakeups, to_wake = os.pipe()
        os.set_blocking(to_wake, False)
        signal.set_wakeup_fd(to_wake, warn_on_full_buffer=False)
        threading.Thread(target=_exit_after_grace, args=(wakeups,), name="stop-deadline", daemon=True).start()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._receive)

    def received(self) -> bool:
        return self._received

    def _receive(self, *_: object) -> None:
        self._received = True


def _exit_after_grace(wakeups: int) -> None:
    while os.read(wakeups, 1)[0] not in (signal.SIGTERM, signal.SIGINT):
        pass
    time.sleep(GRACE_SECONDS)
    os._exit(0)


def favour_the_start() -> None:
    """Imports make many objects and little garbage, so collecting as often as usual only costs time."""
    gc.set_threshold(1_000_000)


def favour_the_loop() -> None:
    """Call on the loop's thread, once everything is loaded."""
    gc.freeze()  # or each full collection would walk every module's objects, for milliseconds
    gc.set_threshold(*_USUAL_GC_THRESHOLD)
    sys.setswitchinterval(_SWITCH_SECONDS)  # every kernel gives up the GIL, and must get it back soon
    if sys.platform == "linux":
        _release_unused_code()
        # By default Linux may wake a thread 50 µs late, which a paced source would add to every frame's age.
        ctypes.CDLL(None).prctl(_PR_SET_TIMERSLACK, *map(ctypes.c_ulong, (1000, 0, 0, 0)))


def _release_unused_code() -> None:
    """Starting maps in much of LLVM, which nothing calls again, and of OpenCV and FFmpeg.

    Linux holds on to mapped code for longer than to other cached files. Pages that are an unchanged copy of
    their file can be handed back at no risk: if one is wanted after all, it is read in again.
    """
    import psutil

    madvise = ctypes.CDLL(None).madvise
    for mapping in psutil.Process().memory_maps(grouped=False):
        is_unchanged = "w" not in mapping.perms and mapping.anonymous == 0 and mapping.swap == 0
        if is_unchanged and _MOSTLY_UNUSED_LIBRARIES.search(mapping.path) and ".so" in mapping.path:
            start, end = (int(address, 16) for address in mapping.addr.split("-"))
            madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
