"""The turn, zoom and shift between two thumbnails, by inverse compositional Lucas-Kanade.

A thumbnail's coordinates are complex, from its centre, in widths of the picture. A motion is four floats: the real
and imaginary parts of its factor and of its shift.
"""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.algebra import solve
from edge_tld.tracking.features.planes import centre, halve
from edge_tld.tracking.kernel import Floats, Floats2, Floats3, f32, flat, kernel, scratch
from edge_tld.tracking.lanes import (
    LANES,
    load,
    lookup,
    maximum,
    minimum,
    ramp,
    splat,
    store,
    store_within,
    total,
    where,
)

LEAST_SHARED = 0.3  # of the old thumbnail, without which a match means nothing
FAINTEST = 0.6  # grey levels of detail


def shrink(picture: np.ndarray) -> np.ndarray:
    half = np.empty((picture.shape[0] // 2, picture.shape[1] // 2), np.float32)
    fill_half(picture, half)
    return half


def band_pass(picture: np.ndarray) -> tuple[np.ndarray, float]:
    """Each pixel less the mean around it, so that shadows and skies do not decide. Then the contrast of that."""
    detail = np.empty(picture.shape, np.float32)
    return detail, fill_detail(picture, detail)


def warp(picture: np.ndarray, aspect: float, a: float, b: float, c: float, d: float) -> np.ndarray:
    """The picture read through a motion, and beside it where that fell inside. `aspect` is height over width."""
    warped = np.empty((2, *picture.shape), np.float32)
    fill_warped(picture, aspect, a, b, c, d, warped)
    return warped


def register(old: np.ndarray, new: np.ndarray, aspect: float, rounds: int, motions: np.ndarray) -> np.ndarray:
    """Improve each row of `motions`, and return the correlation that each ends with. It may be negative."""
    scores = np.empty(len(motions), np.float32)
    improve_motions(old, new, aspect, rounds, motions, scores)
    return scores


@kernel
def fill_half(picture: Floats2, half: Floats2) -> None:
    halve(picture, half.shape[1], half)


@kernel
def fill_detail(picture: Floats2, detail: Floats2) -> float:
    rows, columns = picture.shape
    down = scratch(columns + 4 + LANES, np.float32)
    for row in range(rows):
        for wanted in range(0, columns, LANES):
            column, sums = min(wanted, columns - LANES), splat(f32(0))
            for line in range(row - 2, row + 3):
                sums = sums + load(picture, min(max(line, 0), rows - 1) * columns + column)
            store(down, column + 2, sums)
        down[0] = down[1] = down[2]
        down[columns + 3] = down[columns + 2] = down[columns + 1]
        for wanted in range(0, columns, LANES):
            column, sums = min(wanted, columns - LANES), splat(f32(0))
            for tap in range(5):
                sums = sums + load(down, column + tap)
            store(detail, row * columns + column, load(picture, row * columns + column) - sums * f32(1 / 25))
    values = flat(detail)
    contrast = np.sqrt(centre(values)[1])
    for pixel in range(len(values)):
        value = values[pixel] / (contrast + f32(FAINTEST))
        values[pixel] = value / np.sqrt(f32(1) + f32(0.25) * value * value)  # no one bright thing decides
    return contrast


@kernel
def fill_warped(picture: Floats2, aspect: float, a: float, b: float, c: float, d: float, warped: Floats3) -> None:
    rows, columns = picture.shape
    per_x, per_y = f32(columns), f32(rows) / aspect
    for row in range(rows):
        y, x = (f32(row) + f32(0.5) - f32(0.5) * f32(rows)) / per_y, f32(0.5) / per_x - f32(0.5)
        first_u = (a * x - b * y + c) * per_x + f32(0.5) * f32(columns - 1)
        first_v = (b * x + a * y + d) * per_y + f32(0.5) * f32(rows - 1)
        for column in range(0, columns, LANES):
            steps = ramp() + f32(column)
            u, v = first_u + steps * a, first_v + steps * (b * per_y / per_x)
            near_u = minimum(maximum(u, f32(0)), f32(columns) - f32(1.001))
            near_v = minimum(maximum(v, f32(0)), f32(rows) - f32(1.001))
            left, top = near_u.astype(np.int32), near_v.astype(np.int32)
            at, across, down = top * columns + left, near_u - left.astype(np.float32), near_v - top.astype(np.float32)
            upper, lower = lookup(picture, at), lookup(picture, at + columns)
            upper = upper + across * (lookup(picture, at + 1) - upper)
            lower = lower + across * (lookup(picture, at + columns + 1) - lower)
            beyond = maximum(u - near_u, near_u - u) + maximum(v - near_v, near_v - v)
            store_within(warped[0], row * columns + column, upper + down * (lower - upper))
            store_within(warped[1], row * columns + column, maximum(f32(1) - beyond, f32(0)))


@kernel
def fill_slopes(old: Floats2, aspect: float, slopes: Floats3) -> None:
    """How each pixel changes with each of a motion's four numbers. It is zero on the rim."""
    rows, columns = old.shape
    per_x, per_y = f32(columns), f32(rows) / aspect
    for row in range(rows):
        y, inner = (f32(row) + f32(0.5) - f32(0.5) * f32(rows)) / per_y, min(max(row, 1), rows - 2)
        for wanted in range(0, columns, LANES):
            column = min(wanted, columns - LANES)
            steps, at = ramp() + f32(column), inner * columns + column
            scale = where((steps > 0) & (steps < columns - 1), splat(f32(0.5) * f32(row == inner)), f32(0))
            dx = (load(old, at + 1) - load(old, at - 1)) * scale * per_x
            dy = (load(old, at + columns) - load(old, at - columns)) * scale * per_y
            x, at = (steps + f32(0.5)) / per_x - f32(0.5), row * columns + column
            store(slopes[0], at, dx * x + dy * y)
            store(slopes[1], at, dy * x - dx * y)
            store(slopes[2], at, dx)
            store(slopes[3], at, dy)


@kernel
def improve_motions(old: Floats2, new: Floats2, aspect: float, rounds: int, motions: Floats2, scores: Floats) -> None:
    """The pixels must be a multiple of eight."""
    rows, columns = old.shape
    planes, system = scratch((6, rows, columns), np.float32), scratch((4, 5), np.float32)  # slopes, then the warp
    fill_slopes(old, aspect, planes)
    warped, insides, zero = planes[4], planes[5], splat(f32(0))
    for start in range(len(motions)):
        a, b, c, d = motions[start, 0], motions[start, 1], motions[start, 2], motions[start, 3]
        for done in range(rounds + 1):
            fill_warped(new, aspect, a, b, c, d, planes[4:])
            shared = olds = news = both = splat(f32(1e-7))
            for pixel in range(0, old.size, LANES):
                inside, was, now = load(insides, pixel), load(old, pixel), load(warped, pixel)
                shared, both = shared + inside, both + inside * was * now
                olds, news = olds + inside * was * was, news + inside * now * now
            share, correlation = total(shared) / f32(old.size), total(both) / np.sqrt(total(olds) * total(news))
            scores[start] = correlation * min(share / f32(2 * LEAST_SHARED), f32(1))
            if done == rounds or share < f32(LEAST_SHARED):
                break
            gain = np.sqrt(total(olds) / total(news)) * (f32(1) if correlation > f32(-0.5) else f32(-1))
            for pixel in range(0, old.size, LANES):
                error = load(warped, pixel) * gain - load(old, pixel)
                store(warped, pixel, error)
                store(insides, pixel, load(insides, pixel) / (f32(1) + f32(2) * error * error))
            for first in range(4):
                s0 = s1 = s2 = s3 = s4 = zero
                for pixel in range(0, old.size, LANES):
                    pull = load(insides, pixel) * load(planes[first], pixel)
                    s0, s1 = s0 + pull * load(planes[0], pixel), s1 + pull * load(planes[1], pixel)
                    s2, s3 = s2 + pull * load(planes[2], pixel), s3 + pull * load(planes[3], pixel)
                    s4 = s4 + pull * load(warped, pixel)
                sums = s0, s1, s2, s3, s4
                for second in range(5):
                    system[first, second] = total(sums[second])
                system[first, first] = system[first, first] * f32(1.02) + f32(10)
            solve(system)
            p, q = f32(1) + min(max(system[0, 4], f32(-0.2)), f32(0.2)), system[1, 4]
            a, b = (a * p + b * q) / (p * p + q * q), (b * p - a * q) / (p * p + q * q)
            c, d = c - a * system[2, 4] + b * system[3, 4], d - b * system[2, 4] - a * system[3, 4]
        motions[start, 0], motions[start, 1], motions[start, 2], motions[start, 3] = a, b, c, d
