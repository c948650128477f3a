"""Resampling a pose of the picture to a fixed size. The work depends on the patch, never on the picture.

The picture's border is repeated beyond it. Patches are filled eight pixels at a time, row after row, so what runs over
the end of a row is overwritten by the next.
"""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.gather import (
    BLUE,
    BRIGHTNESS,
    DIFFERENCES,
    FRAME,
    MIXED_PRIMARIES,
    PRIMARIES,
    SIXTEEN_BITS,
    SPAN,
    Source,
    gather,
)
from edge_tld.tracking.features.poses import scaled
from edge_tld.tracking.kernel import Bytes, Bytes2, Bytes3, Floats2, f32, flat, helper, index, kernel, scratch, shaped
from edge_tld.tracking.lanes import (
    LANES,
    Lanes,
    load,
    lookup,
    lookup_words,
    maximum,
    minimum,
    ramp,
    splat,
    store,
    store_within,
)

TALL = 900.0  # pixels; each row of the patch of a taller box reads one row of the picture and not two

# For each kind of pixel: how many planes make its brightness, their weights, and the matrix to Y, Cb and Cr (BT.601).
_PLANES = np.array([1, 2, 1, 1, 3])
_WEIGHTS = np.array([(1, 0, 0), (1, 256, 0), (1, 0, 0), (1, 0, 0), (150 / 256, 29 / 256, 77 / 256)], np.float32)
_COLOURLESS = [[(*weights, 0), (0, 0, 0, 128), (0, 0, 0, 128)] for weights in _WEIGHTS[:DIFFERENCES]]
_FROM_PRIMARIES = np.array([[129, 25, 66, 4096], [-74, 112, -38, 32768], [-94, -18, 112, 32768]]) / 256
_TO_YCBCR = np.array([*_COLOURLESS, np.eye(3, 4), _FROM_PRIMARIES, _FROM_PRIMARIES], np.float32)


@helper
def _clipped(values: Lanes, highest: float) -> Lanes:
    return minimum(maximum(values, f32(0)), f32(highest))


@helper
def _nearest(centres: Lanes, length: int) -> Lanes:
    return _clipped(centres, length - 1).astype(np.int32)


@helper
def _taps(centres: Lanes, step: float, length: int) -> tuple[Lanes, Lanes, Lanes]:
    """Two pixels and the second's weight: interpolating when enlarging, and spread apart when shrinking."""
    if step > f32(2):
        reach = step * f32(0.25)
        return _nearest(centres - reach, length), _nearest(centres + reach, length), splat(f32(0.5))
    positions = _clipped(centres - f32(0.5), length - 1)
    first = positions.astype(np.int32)
    return first, minimum(first + 1, length - 1), positions - first.astype(np.float32)


@helper
def _mix(corners: tuple[Lanes, Lanes, Lanes, Lanes], across: Lanes, down: Lanes) -> Lanes:
    """Of bytes, given row by row."""
    a, b = corners[0].astype(np.float32), corners[1].astype(np.float32)
    c, d = corners[2].astype(np.float32), corners[3].astype(np.float32)
    upper = a + across * (b - a)
    return upper + down * (c + across * (d - c) - upper)


@helper
def _grid(middle: float, length: float, count: int, first: int) -> Lanes:
    """The centres of eight of the `count` pixels along one side of a patch. The last is repeated beyond it."""
    return (minimum(ramp() + f32(first), f32(count - 1)) + f32(0.5)) * (length / f32(count)) + (
        middle - length * f32(0.5)
    )


@kernel
def sample_upright(source: Source, pose: Pose, kind: int, gain: float, offset: float, patch: Floats2) -> None:
    (rows, columns), planes = patch.shape, _PLANES[kind]
    width = -(-columns // LANES) * SPAN  # eight pixels' left taps, then their right ones
    wanted, rights = scratch(width, np.int32), scratch(width // 2, np.float32)
    for column in range(0, columns, LANES):
        left, right, weight = _taps(_grid(pose.x, pose.w, columns, column), pose.w / f32(columns), source.width)
        store(wanted, 2 * column, left)
        store(wanted, 2 * column + LANES, right)
        store(rights, column, weight)
    pairs, downs = scratch((2, rows + LANES), np.int32), scratch(rows + LANES, np.float32)
    for row in range(0, rows, LANES):
        centres = _grid(pose.y, pose.h, rows, row)
        upper, lower, weight = _taps(centres, pose.h / f32(rows), source.height)
        if pose.h > f32(TALL):  # rows lie far apart in memory, so reading them is most of the cost of a large box
            upper = lower = _nearest(centres, source.height)
        store(pairs, row, upper)
        store(pairs, rows + LANES + row, lower)
        store(downs, row, weight)
    lines, count = scratch(2 * rows, np.int32), 0  # an enlarged patch uses each of the picture's rows several times
    for tap in range(2 * rows):
        line = pairs[tap & 1, tap >> 1]
        if count == 0 or line > lines[count - 1]:
            lines[count], count = line, count + 1
        pairs[tap & 1, tap >> 1] = count - 1 - (line < lines[count - 1])
    pixels = scratch((planes, count, width), np.uint8)
    gather(source, BRIGHTNESS, shaped(lines, (count,)), wanted, pixels)
    if kind == MIXED_PRIMARIES:  # to whole levels, as a view holds them: texture tells equal pixels from unequal ones
        for at in range(0, count * width, LANES):
            mixed = splat(f32(0.5))
            for plane in range(3):
                mixed = mixed + _WEIGHTS[kind, plane] * load(pixels[plane], at).astype(np.float32)
            store(pixels, at, mixed)
        kind, planes = PRIMARIES, 1
    sums = scratch(width // 2, np.float32)
    for row in range(rows):
        for plane in range(planes):
            above, below = (plane * count + pairs[0, row]) * width, (plane * count + pairs[1, row]) * width
            weight_of_plane, down = gain * _WEIGHTS[kind, plane], splat(downs[row])
            for column in range(0, columns, LANES):
                top, bottom = above + 2 * column, below + 2 * column
                corners = (
                    load(pixels, top),
                    load(pixels, top + LANES),
                    load(pixels, bottom),
                    load(pixels, bottom + LANES),
                )
                levels = load(sums, column) if plane else splat(offset)
                levels = levels + weight_of_plane * _mix(corners, load(rights, column), down)
                if plane < planes - 1:
                    store(sums, column, levels)
                else:
                    store_within(patch, row * columns + column, _clipped(levels, 255))


@helper
def _turned_centres(pose: Pose, turn: tuple[float, float], shape: tuple[int, int], row: int, column: int) -> Lanes:
    cosine, sine = turn
    across, down = _grid(f32(0), pose.w, shape[1], column), ((f32(row) + f32(0.5)) / f32(shape[0]) - f32(0.5)) * pose.h
    return across * cosine + (pose.x - down * sine), across * sine + (pose.y + down * cosine)


@helper
def _words(memory: np.ndarray, places: Lanes) -> Lanes:
    """Up to four bytes from each place on, the first lowest. A lookup of them costs no more than that of one."""
    starts = minimum(places, len(memory) - 4)
    return lookup_words(memory, starts) >> (places - starts << 3)


@helper
def _two_bytes(memory: np.ndarray, places: Lanes, gaps: Lanes, near: bool) -> tuple[Lanes, Lanes]:
    if not near:
        return lookup(memory, places).astype(np.int32), lookup(memory, places + gaps).astype(np.int32)
    words = _words(memory, places)
    return words & 255, words >> (gaps << 3) & 255


@kernel
def sample_turned(source: Source, pose: Pose, kind: int, gain: float, offset: float, patch: Floats2) -> None:
    """Its pixels share no rows or columns, so it is much the slower."""
    (rows, columns), memory, layout = patch.shape, source.memory, source.layout
    turn, step = (np.cos(pose.angle), np.sin(pose.angle)), np.sqrt(pose.w * pose.h / f32(patch.size))
    row_stride, column_stride = layout[BRIGHTNESS, 1], layout[BRIGHTNESS, 2]
    near = 0 < column_stride * (1 if step <= f32(2) else int(step * f32(0.51)) + 1) < 4  # two taps share a word
    for row in range(rows):
        for column in range(0, columns, LANES):
            xs, ys = _turned_centres(pose, turn, patch.shape, row, column)
            (left, right, across), (top, bottom, down) = _taps(xs, step, source.width), _taps(ys, step, source.height)
            first, gaps, levels = left * column_stride, (right - left) * column_stride, splat(offset)
            for plane in range(_PLANES[kind]):
                upper = _two_bytes(memory, top * row_stride + first + layout[plane, 0], gaps, near)
                lower = _two_bytes(memory, bottom * row_stride + first + layout[plane, 0], gaps, near)
                corners = upper[0], upper[1], lower[0], lower[1]
                levels = levels + gain * _WEIGHTS[kind, plane] * _mix(corners, across, down)
            store_within(patch, row * columns + column, _clipped(levels, 255))


@helper
def _sample(source: Source, pose: Pose, kind: int, gain: float, offset: float, patch: np.ndarray) -> None:
    if pose.angle:
        sample_turned(source, pose, kind, gain, offset, patch)
    else:
        sample_upright(source, pose, kind, gain, offset, patch)


@kernel
def sample_grey(source: Source, pose: Pose, patch: Floats2) -> None:
    """Fill `patch` with a pose's brightness, 0 to 255."""
    _sample(source, pose, source.layout[FRAME, 2], source.tone[0, 0], source.tone[0, 3], patch)


@kernel
def round_to_bytes(values: Floats2, vector: Bytes) -> None:
    """The values must lie from 0 to 255."""
    items = flat(values)
    for item in range(len(items)):
        vector[item] = np.int32(items[item] + f32(0.5))


@kernel
def sample_readings(source: Source, pose: Pose, columns: int, first_plane: int, readings: Bytes3) -> None:
    """The nearest pixel's byte in each plane. The rows of `readings` are padded to sixteens."""
    (planes, rows, width), layout = readings.shape, source.layout
    halved = layout[FRAME, 2] == DIFFERENCES
    if pose.angle:
        turn, lowest = (np.cos(pose.angle), np.sin(pose.angle)), min(layout[0, 0], layout[1, 0], layout[2, 0])
        packed = not halved and max(layout[0, 0], layout[1, 0], layout[2, 0]) - lowest < 4  # a pixel is in one word
        for row in range(rows):
            for column in range(0, columns, LANES):
                xs, ys = _turned_centres(pose, turn, (rows, columns), row, column)
                across, down, at = _nearest(xs, source.width), _nearest(ys, source.height), row * width + column
                if packed:
                    words = _words(source.memory, down * layout[0, 1] + across * layout[0, 2] + lowest)
                    for plane in range(planes):
                        store(readings, plane * rows * width + at, words >> 8 * (layout[plane, 0] - lowest) & 255)
                    continue
                for plane in range(first_plane, planes):
                    shift = np.int32(halved and plane != BRIGHTNESS)
                    places = (down >> shift) * layout[plane, 1] + (across >> shift) * layout[plane, 2]
                    store(readings, plane * rows * width + at, lookup(source.memory, places + layout[plane, 0]))
        return
    wanted, lines = scratch(width, np.int32), scratch(rows, np.int32)
    for column in range(0, width, LANES):
        store(wanted, column, _nearest(_grid(pose.x, pose.w, columns, column), source.width))
    for row in range(0, rows, LANES):
        store_within(lines, row, _nearest(_grid(pose.y, pose.h, rows, row), source.height))
    if first_plane == BRIGHTNESS:
        gather(source, BRIGHTNESS, lines, wanted, shaped(readings, (1 if halved else planes, rows, width)))
    if halved:
        gather(source, BLUE, lines, wanted, readings[BLUE:])


@kernel
def sample_colour(source: Source, pose: Pose, first_plane: int, patch: Bytes3) -> None:
    """Fill planes of Y, Cb and Cr, from the first one wanted, with the nearest pixels in a camera's limited range."""
    (_, rows, columns), kind, tone = patch.shape, source.layout[FRAME, 2], source.tone
    planes, width = 3 if kind > SIXTEEN_BITS else _PLANES[kind], -(-columns // SPAN) * SPAN
    readings = scratch((planes, rows, width), np.uint8)
    as_read = kind == DIFFERENCES and tone[0, 0] == 1 and tone[0, 3] == 0 and tone[1, 3] == 0 and tone[2, 3] == 0
    sample_readings(source, pose, columns, first_plane if as_read else BRIGHTNESS, readings)
    second, third = min(1, planes - 1) * rows * width, (planes - 1) * rows * width
    for plane in range(first_plane, 3):
        if as_read:
            for row in range(rows):
                for column in range(0, columns, SPAN):
                    values = load(readings, (plane * rows + row) * width + column, SPAN)
                    store_within(patch, (plane * rows + row) * columns + column, values)
            continue
        a = b = c = f32(0)
        d = f32(0.5) + (f32(0) if plane and kind <= SIXTEEN_BITS else tone[plane, 3])
        for term in range(3):
            share = f32(term == plane) if plane and kind <= SIXTEEN_BITS else tone[plane, term]  # grey stays grey
            a, b = a + share * _TO_YCBCR[kind, term, 0], b + share * _TO_YCBCR[kind, term, 1]
            c, d = c + share * _TO_YCBCR[kind, term, 2], d + share * _TO_YCBCR[kind, term, 3]
        for row in range(rows):
            for column in range(0, columns, LANES):
                at = row * width + column
                levels = d + a * load(readings, at).astype(np.float32)
                levels = levels + b * load(readings, second + at).astype(np.float32)
                levels = levels + c * load(readings, third + at).astype(np.float32)
                store_within(patch, (plane * rows + row) * columns + column, _clipped(levels, 255))


@kernel
def sample_view(source: Source, pose: Pose, view: Bytes2) -> None:
    """Fill a square I420 picture, two boxes across."""
    area = scaled(pose, 2, 2)
    side, kind, gain, offset = view.shape[1], source.layout[FRAME, 2], source.tone[0, 0], source.tone[0, 3]
    if kind >= PRIMARIES:
        kind, gain, offset = MIXED_PRIMARIES, gain * f32(219 / 255), offset + f32(16) * gain
    grey, colours, pixels = scratch((side, side), np.float32), scratch((3, side // 2, side // 2), np.uint8), flat(view)
    _sample(source, area, kind, gain, offset, grey)
    round_to_bytes(grey, pixels)
    sample_colour(source, area, BLUE, colours)
    for pixel in range(grey.size // 2):
        pixels[index(grey.size + pixel)] = flat(colours)[index(grey.size // 4 + pixel)]
