"""Decodes a sequence once for all of its clips. Decoding a frame costs many times as much as tracking it."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace

import psutil

from edge_tld.evaluation.clips import Clip
from edge_tld.evaluation.sequence import Sample, Sequence
from edge_tld.tracking.frame import Frame

_MOST_BYTES = 1536 * 2**20
_MOST_OF_FREE_MEMORY = 0.25


class _Decoded(Sequence):
    """Keeps frames from the first on, while there is room. Later ones are decoded for each clip that asks."""

    kept: list[Sample]
    decoder: Iterator[Sample]
    room: float  # bytes

    def samples(self, row: int = 0) -> Iterator[Sample]:
        for index in itertools.count(row):
            while index >= len(self.kept):
                if self.room <= 0:
                    yield from super().samples(index)
                    return
                if (sample := next(self.decoder, None)) is None:
                    return
                self.kept.append(sample)
                self.room -= sample.frame.array.nbytes
            yield self.kept[index]._replace(frame=Frame(self.kept[index].frame.array.copy()))  # trials draw on it


@contextlib.contextmanager
def decoded_once(clips: list[Clip]) -> Iterator[list[Clip]]:
    """The same clips, which are all of one sequence. Their frames are let go at the end of the block."""
    original = clips[0].sequence
    shared = _Decoded(*original)
    shared.kept, shared.decoder = [], original.samples()
    shared.room = min(_MOST_BYTES, _MOST_OF_FREE_MEMORY * psutil.virtual_memory().available) if clips[1:] else 0
    try:
        yield [replace(clip, sequence=shared) for clip in clips]
    finally:
        shared.kept, shared.decoder, shared.room = [], iter(()), 0
