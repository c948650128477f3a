"""Kernels work on the stack, and overflowing it would end the whole process."""

from __future__ import annotations

import ctypes
import sys
import threading

LEAST_STACK = (
    2**20
)  # bytes: twice what the hungriest preset uses. Linux gives a thread 8 MB unless it is told otherwise


class _Thread(threading.local):
    checked = False


_thread = _Thread()


def require_stack() -> None:
    if not _thread.checked:
        if (size := _stack_size()) < LEAST_STACK:
            raise RuntimeError(
                f"this thread has a stack of {size // 1024} KB and the tracker needs {LEAST_STACK // 1024} KB: "
                "give threading.stack_size more before starting it"
            )
        _thread.checked = True


def _stack_size() -> int:
    """Of this thread, where the system says."""
    if sys.platform != "linux" or threading.current_thread() is threading.main_thread():
        return LEAST_STACK
    libc, attributes, size = ctypes.CDLL(None), (ctypes.c_long * 16)(), ctypes.c_size_t(LEAST_STACK)
    libc.pthread_getattr_np(ctypes.c_ulong(threading.get_ident()), attributes)
    libc.pthread_attr_getstacksize(attributes, ctypes.byref(size))
    libc.pthread_attr_destroy(attributes)
    return size.value
