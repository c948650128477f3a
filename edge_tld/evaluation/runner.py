"""Runs trackers over a clip."""

from __future__ import annotations

import itertools
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from tqdm import tqdm

import edge_tld
from edge_tld.evaluation.clips import Clip, Selection
from edge_tld.evaluation.decoded import decoded_once
from edge_tld.evaluation.measures import Score, measure
from edge_tld.evaluation.plan import grouped
from edge_tld.evaluation.sequence import Sample
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.result import Result

log = logging.getLogger(__name__)

Update = Callable[[Frame, float], Result]
Start = Callable[[Frame, Selection, float], Update]  # raises ValueError if the tracker cannot start there

# Trackers take turns on a few frames each: the machine's noise then hits all alike, and each runs with a warm cache.
_TURN_FRAMES, _TURN_BYTES = 30, 64 * 2**20
_NO_BOX = (np.nan,) * 4


@dataclass(frozen=True)
class Run:
    """Each array has a row for each frame of the clip."""

    clip: Clip
    tracker: str
    boxes: np.ndarray  # NaN for no answer
    confidences: np.ndarray
    truth: np.ndarray
    scored: np.ndarray
    score: Score
    seconds: np.ndarray  # of each update, so one row fewer; none if the tracker could not start


def configured(config: TrackerConfig) -> Start:
    return lambda frame, selection, timestamp: _begin(edge_tld.Tracker(config), frame, selection, timestamp)


def follow(clip: Clip, tracker: edge_tld.Tracker) -> Iterator[tuple[Sample, Result]]:
    """Starts the tracker on the first frame, and gives each later one with its result. Nothing if it cannot start."""
    samples = clip.samples()
    first = next(samples)
    try:
        update = _begin(tracker, first.frame, clip.selection(first), first.time)
    except ValueError as error:
        log.warning("cannot start on %s: %s", clip, error)
        return
    for sample in samples:
        yield sample, update(sample.frame, sample.time)


def run_clips(clips: list[Clip], run: Callable[[Clip], list[Run]]) -> list[Run]:
    """Sequence by sequence, with a progress bar on a terminal."""
    runs = []
    for own in tqdm(by_sequence(clips).values(), unit="sequence", leave=False, disable=None):
        with decoded_once(own) as decoded:
            runs += [each for clip in decoded for each in run(clip)]
    return runs


def by_sequence(clips: list[Clip]) -> dict[str, list[Clip]]:
    return grouped(clips, lambda clip: clip.sequence.name)


def run_clip(clip: Clip, trackers: Mapping[str, Start], starts: int = 1, pause: float = 0) -> list[Run]:
    """Gives all the trackers the same frames. The first frame counts as answered exactly.

    Further `starts` cost no rendering: they differ only in the selection. A `pause` of some seconds before each update
    lets the processor's caches go cold, as they do behind a camera.
    """
    cv2.setNumThreads(1)  # times are of one thread
    samples = clip.samples()
    first = next(samples)
    clips = [clip, *(replace(clip, start=clip.start + further) for further in range(1, starts))]
    attempts = [_Attempt(each, name, start, first) for each in clips for name, start in trackers.items()]
    labels = [(first.truth or _NO_BOX, True)]
    for turn in _turns(samples):
        labels += [(sample.truth or _NO_BOX, sample.scored) for sample in turn]
        for attempt, sample in itertools.product(attempts, turn):
            attempt.update(sample, pause)
    truth, scored = map(np.array, zip(*labels, strict=True))
    return [attempt.run(truth, scored) for attempt in attempts]


class _Attempt:
    def __init__(self, clip: Clip, name: str, start: Start, first: Sample) -> None:
        self._clip, self._name = clip, name
        self._results = [Result("tracking", first.truth, confidence=np.nan)]
        self._seconds: list[float] = []
        self._update: Update | None = None
        try:
            self._update = start(first.frame, clip.selection(first), first.time)
        except ValueError as error:
            log.warning("%s cannot start on %s, and is scored as lost: %s", name, clip, error)

    def update(self, sample: Sample, pause: float) -> None:
        if self._update is None:
            self._results.append(Result("lost"))
            return
        if pause:
            time.sleep(pause)
        began = time.thread_time()  # not the process's time, which includes the decoder's threads
        result = self._update(sample.frame, sample.time)
        self._seconds.append(time.thread_time() - began)
        self._results.append(result)

    def run(self, truth: np.ndarray, scored: np.ndarray) -> Run:
        boxes = np.array([result.box or _NO_BOX for result in self._results], float)
        confidences = np.array([result.confidence for result in self._results])
        score = measure(boxes, truth, sum(self._seconds), scored)
        return Run(self._clip, self._name, boxes, confidences, truth, scored, score, np.array(self._seconds))


def _begin(tracker: edge_tld.Tracker, frame: Frame, selection: Selection, timestamp: float) -> Update:
    tracker.init(frame, edge_tld.fit_box(frame, selection.rough) if selection.rough else selection.box, timestamp)
    return tracker.update


def _turns(samples: Iterator[Sample]) -> Iterator[list[Sample]]:
    turn: list[Sample] = []
    for sample in samples:
        turn.append(sample)
        if len(turn) == _TURN_FRAMES or len(turn) * sample.frame.array.nbytes >= _TURN_BYTES:
            yield turn
            turn = []
    if turn:
        yield turn
