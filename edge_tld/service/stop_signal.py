"""SIGTERM and Ctrl-C."""

from __future__ import annotations

import os
import signal
import threading
import time

GRACE_SECONDS = 1.7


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
