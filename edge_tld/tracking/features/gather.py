"""Reading a grid of a picture's pixels, whatever its format, without reading them one at a time.

A layout has (first byte, row stride, column stride) for each plane, then (width, height, kind of pixel).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.kernel import Bytes3, Floats2, Ints, Ints2, Memory, index, kernel, prefetch, scratch
from edge_tld.tracking.lanes import LANES, NOWHERE, least, load, minimum, shuffle, splat, store, where

# Rows of a layout. The brightness plane of BGR or RGB is its green, and that of sixteen bits is the low byte.
BRIGHTNESS, BLUE, RED, FRAME = range(4)
# Kinds of pixel. Green alone is a third of the reading, so the other primaries are mixed in only if need be.
GREY, SIXTEEN_BITS, DIFFERENCES, PRIMARIES, MIXED_PRIMARIES = range(5)
SPAN = 16  # bytes that one shuffle reads, and gives

_CACHE_LINE, _AHEAD = 64, 4  # bytes, and rows
_RUN = 768  # bytes of a row, by which the processor has begun to fetch the rest by itself
_TAKEN = 2**31 - 1


class Source(NamedTuple):
    """A tone is a 3 by 4 matrix that changes Y, Cb and Cr as they are read; its Y depends on Y alone."""

    memory: Memory
    layout: Ints2
    tone: Floats2
    width: int
    height: int


@kernel
def plan_shuffles(offsets: Ints, last_start: int, starts: Ints, places: Bytes3, ends: Ints) -> None:
    """Cover each sixteen offsets with as few spans as can be: where each starts, and the places to take from it."""
    count = 0
    for group in range(len(ends)):
        one, other = load(offsets, group * SPAN), load(offsets, group * SPAN + LANES)
        while least(minimum(one, other)) < _TAKEN:
            starts[count] = start = min(least(minimum(one, other)), np.int32(last_start))
            in_one, in_other = one < start + SPAN, other < start + SPAN
            store(places, count * SPAN, where(in_one, one - start, NOWHERE))
            store(places, count * SPAN + LANES, where(in_other, other - start, NOWHERE))
            one, other, count = where(in_one, _TAKEN, one), where(in_other, _TAKEN, other), count + 1
        ends[group] = count


@kernel
def gather(source: Source, first_plane: int, rows: Ints, columns: Ints, pixels: Bytes3) -> None:
    """Fill each plane of `pixels` with these rows and columns, which come in sixteens. The planes share their strides.

    Every row is taken apart in the same way, so the shuffles are planned once.
    """
    memory, layout, (planes, height, width) = source.memory, source.layout, pixels.shape
    halved = np.int32(layout[FRAME, 2] == DIFFERENCES and first_plane != BRIGHTNESS)
    offsets, lines = scratch(width, np.int32), scratch(len(rows), np.int32)
    for column in range(0, width, LANES):
        store(offsets, column, (load(columns, column) >> halved) * layout[first_plane, 2])
    for row in range(len(rows)):
        lines[row] = (rows[row] >> halved) * layout[first_plane, 1]
    last_plane = first_plane + planes - 1
    origin = max(layout[first_plane, 0], layout[(first_plane + last_plane) // 2, 0], layout[last_plane, 0])
    starts, places = scratch(width, np.int32), scratch((width, 1, SPAN), np.uint8)
    ends, last = scratch(width // SPAN, np.int32), len(rows) - 1
    plan_shuffles(offsets, len(memory) - SPAN - origin - max(lines[0], lines[last]), starts, places, ends)
    run, fetched = min(offsets[-1] - offsets[0], _RUN), 0
    for top in range(0, len(rows), 4):
        while fetched < min(top + 4 + _AHEAD, len(rows)):  # no processor guesses which row comes next
            for plane in range(first_plane, first_plane + 1 + halved):
                start = layout[plane, 0] + lines[fetched] + offsets[0]
                for byte in range(start, start + run + _CACHE_LINE, _CACHE_LINE):
                    prefetch(memory, byte)
            fetched += 1
        second, third, fourth = min(top + 1, last), min(top + 2, last), min(top + 3, last)
        for plane in range(planes):
            origin, span = layout[first_plane + plane, 0], 0
            r0, r1, r2, r3 = origin + lines[top], origin + lines[second], origin + lines[third], origin + lines[fourth]
            for group in range(len(ends)):
                a = b = c = d = splat(np.uint8(0), SPAN)
                while span < ends[group]:
                    start, wanted = starts[index(span)], load(places, span * SPAN, SPAN)
                    a = a | shuffle(load(memory, r0 + start, SPAN), wanted)
                    b = b | shuffle(load(memory, r1 + start, SPAN), wanted)
                    c = c | shuffle(load(memory, r2 + start, SPAN), wanted)
                    d = d | shuffle(load(memory, r3 + start, SPAN), wanted)
                    span += 1
                at = plane * height * width + group * SPAN
                store(pixels, at + top * width, a)
                store(pixels, at + second * width, b)
                store(pixels, at + third * width, c)
                store(pixels, at + fourth * width, d)
