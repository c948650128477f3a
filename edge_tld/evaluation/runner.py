"""Runs several trackers over one sequence, on the same frames."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

import edge_tld
from edge_tld.evaluation.measures import Score, measure
from edge_tld.evaluation.sequence import Sequence
from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.frame import Frame

log = logging.getLogger(__name__)

Update = Callable[[Frame], Box | None]
Start = Callable[[Frame, Box], Update]  # raises ValueError if the tracker cannot start on that box

# Trackers take turns on a few frames each: the machine's noise then hits all alike, and each runs with a warm cache.
_TURN_FRAMES, _TURN_BYTES = 30, 64 * 2**20


@dataclass(frozen=True)
class Run:
    sequence: Sequence
    tracker: str
    boxes: np.ndarray  # like the sequence's truth
    score: Score


def preset(name: str) -> Start:
    def start(frame: Frame, box: Box) -> Update:
        tracker = edge_tld.Tracker(TrackerConfig.preset(name))
        tracker.init(frame, box)
        return lambda frame: tracker.update(frame).box

    return start


def run_sequence(sequence: Sequence, trackers: Mapping[str, Start], advance: Callable[[int], object]) -> list[Run]:
    """Starts each tracker once, on the first box. `advance` is told how many more frames are done."""
    truth, start = sequence.truth, sequence.start
    boxes = {name: np.full_like(truth, np.nan) for name in trackers}
    seconds = dict.fromkeys(trackers, 0.0)
    updates: dict[str, Update] = {}
    for turn in _turns(sequence):
        for name in trackers:
            for index, frame in turn:
                if index == start:
                    boxes[name][index] = truth[index]
                    try:
                        updates[name] = trackers[name](frame, Box(*truth[index].tolist()))
                    except ValueError as error:
                        log.warning("%s cannot start on %s, and is scored as lost: %s", name, sequence.name, error)
                elif name in updates:
                    began = time.thread_time()  # not the process's time, which includes the decoder's threads
                    box = updates[name](frame)
                    seconds[name] += time.thread_time() - began
                    boxes[name][index] = np.nan if box is None else box
        advance(len(turn))
    return [Run(sequence, name, own, measure(own[start:], truth[start:], seconds[name])) for name, own in boxes.items()]


def _turns(sequence: Sequence) -> Iterator[list[tuple[int, Frame]]]:
    turn: list[tuple[int, Frame]] = []
    for index, frame in enumerate(sequence.frames()):
        turn.append((index, Frame(frame.array.copy(), frame.format, frame.size)))
        if len(turn) == _TURN_FRAMES or len(turn) * frame.array.nbytes >= _TURN_BYTES:
            yield turn
            turn = []
    yield turn
