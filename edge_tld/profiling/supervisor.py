"""Runs each trial in a new process, so that its start-up and memory are its own, and watches it from outside."""

from __future__ import annotations

import contextlib
import logging
import multiprocessing
import signal
import sys
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from edge_tld.profiling.figures import summarise
from edge_tld.profiling.plan import Samples, Trial
from edge_tld.service.control.dispatcher import BoxRefusedError
from edge_tld.service.health import Health, HealthMeter
from edge_tld.service.process import favour_the_start
from edge_tld.service.warm_up import fill_cache
from edge_tld.settings.config import ConfigError
from edge_tld.sources.base import SourceError
from edge_tld.tracking.kernel_cache import is_warm

_HEALTH_SECONDS = 0.5
_EXIT_SECONDS = 5.0


class TrialError(Exception):
    """The trial could not be finished."""


def measure(trial: Trial) -> dict[str, Any]:
    """The trial's figures. Raises ConfigError if it cannot start, and TrialError if it breaks off."""
    compile_seconds = _compile(trial)
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child, started = context.Process(target=_serve, args=(trial, theirs), daemon=True), time.monotonic()
    try:
        with _ctrl_c_deferred():  # a child that is left half started prints a traceback
            child.start()
        theirs.close()
        first_report = _receive(ours, ConfigError)
        meter, readings = HealthMeter(child.pid), list[Health]()
        while not readings or not ours.poll(_HEALTH_SECONDS):
            readings.append(meter.read())
        samples: Samples = _receive(ours, TrialError)
        child.join(_EXIT_SECONDS)
    finally:
        if child.pid:
            child.terminate()
            child.join()
        ours.close()
    return summarise(trial, samples, readings, first_report - started, compile_seconds)


@contextlib.contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    pending: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: pending.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if pending:
            signal.raise_signal(signal.SIGINT)


def _compile(trial: Trial) -> float | None:
    if is_warm(trial.tracker):
        return None
    started = time.monotonic()
    fill_cache(trial.tracker)
    return time.monotonic() - started if is_warm(trial.tracker) else None


def _receive(pipe: Connection, failure: type[Exception]) -> Any:
    try:
        message = pipe.recv()
    except EOFError:
        raise TrialError("the measuring process ended early: the board may have run out of memory") from None
    if isinstance(message, str):
        raise failure(message)
    return message


def _serve(trial: Trial, pipe: Connection) -> None:
    """Sends the time of the first report, then the samples. In place of either, it may send what went wrong."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends this process
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]  # as the service does, to weigh the same
    favour_the_start()
    logging.getLogger("edge_tld.sources.live").setLevel(logging.ERROR)  # the error says it

    from edge_tld.profiling.trial import run_trial

    with contextlib.suppress(BrokenPipeError):
        try:
            pipe.send(run_trial(trial, lambda: pipe.send(time.monotonic())))
        except BoxRefusedError as error:
            pipe.send(f"{error}. Point the camera at something with detail, or choose a target with --box")
        except SourceError as error:
            pipe.send(str(error))
