"""Histograms of oriented gradients, after fHOG, in one pass over the pixels and free of scatter."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.gather import Source
from edge_tld.tracking.features.poses import scaled
from edge_tld.tracking.features.sampling import sample_grey
from edge_tld.tracking.kernel import Floats, Floats2, Floats3, f32, helper, index, kernel, scratch, shaped
from edge_tld.tracking.lanes import LANES, Lanes, load, maximum, minimum, pair_sums, root, splat, store, store_within

CELL = 4  # pixels
SELECTIVITY = 0.58  # a gradient votes for the directions whose cosine with it is above this
NOISE = 3.9  # gradient energy that counts as none, in grey levels
CLIP = 0.35
POLARITY = 0.55  # weight of an edge's sign beside its strength

# Each pixel is shared between two cells each way. These are the shares of the later one, for two cells' pixels.
_RISING = np.tile((np.arange(CELL, dtype=np.float32) + 0.5) / CELL, 2)


@kernel
def sample_cells(source: Source, pose: Pose, patch: Floats2) -> None:
    """The brightness that `describe_gradients` needs for a grid of cells: one more pixel all round.

    Each cell pools 8 by 8 pixels, so the grid's last row and column have no room and are zero. The pose's centre
    falls on the middle of the rest.
    """
    rows, columns = patch.shape
    sample_grey(source, scaled(pose, columns / (columns - 2), rows / (rows - 2)), patch)


@helper
def _gradient(patch: np.ndarray, at: int) -> tuple[Lanes, Lanes, Lanes]:
    """Central differences from their top left, and what a vote must exceed."""
    stride = patch.shape[1]
    dx = load(patch, at + stride + 2) - load(patch, at + stride)
    dy = load(patch, at + 2 * stride + 1) - load(patch, at + 1)
    return dx, dy, f32(SELECTIVITY) * root(dx * dx + dy * dy)


@helper
def _vote(gradient: tuple[Lanes, Lanes, Lanes], cosine: float, sine: float) -> tuple[Lanes, Lanes]:
    """For one direction, and for its opposite as a negative number."""
    dx, dy, floor = gradient
    along = dx * cosine + dy * sine
    return maximum(along - floor, f32(0)), minimum(along + floor, f32(0))


@helper
def _share(
    a: Lanes, b: Lanes, c: Lanes, d: Lanes, earlier: np.ndarray, later: np.ndarray, line: np.ndarray, at: int
) -> None:
    """Four rows of votes finish one line of cells, and begin the next."""
    rising = a * _RISING[0] + b * _RISING[1] + c * _RISING[2] + d * _RISING[3]
    store(line, at, load(earlier, at) + a * _RISING[3] + b * _RISING[2] + c * _RISING[1] + d * _RISING[0])
    store(later, at, rising)


@helper
def _pool(line: np.ndarray, at: int) -> Lanes:
    rising = load(_RISING, 0)
    return load(line, at) * rising + load(line, at + CELL) * (f32(1) - rising)


@kernel
def pool_votes(patch: Floats2, votes: Floats3) -> None:
    """Plane 2k has each cell's votes along axis k, and plane 2k + 1 those against it, which are negative."""
    count, rows, columns = votes.shape
    width, pitch = CELL * columns, CELL * columns // LANES * LANES + CELL * LANES + LANES
    axes, lines = scratch(count, np.float32), scratch((3, count * pitch), np.float32)
    for axis in range(0, count, 2):
        angle = f32(np.pi) * f32(axis) / f32(count)
        axes[axis], axes[axis + 1] = np.cos(angle), np.sin(angle)
    for at in range(0, lines.size, LANES):
        store(lines, at, splat(f32(0)))
    line, stride = lines[2], patch.shape[1]
    for band in range(rows):
        earlier, later = lines[band & 1], lines[1 - (band & 1)]
        for wanted in range(0, width, LANES):
            column = min(wanted, width - LANES)
            at = CELL * band * stride + column
            first, second = _gradient(patch, at), _gradient(patch, at + stride)
            third, fourth = _gradient(patch, at + 2 * stride), _gradient(patch, at + 3 * stride)
            for axis in range(0, count, 2):
                cosine, sine = axes[index(axis)], axes[index(axis + 1)]
                a, b = _vote(first, cosine, sine), _vote(second, cosine, sine)
                c, d = _vote(third, cosine, sine), _vote(fourth, cosine, sine)
                _share(a[0], b[0], c[0], d[0], earlier, later, line, axis * pitch + column)
                _share(a[1], b[1], c[1], d[1], earlier, later, line, (axis + 1) * pitch + column)
        for plane in range(count if band else 0):
            for cell in range(0, columns, LANES):
                at = plane * pitch + CELL * cell
                left = pair_sums(_pool(line, at), _pool(line, at + LANES))
                right = pair_sums(_pool(line, at + 2 * LANES), _pool(line, at + 3 * LANES))
                store_within(votes[plane], (band - 1) * columns + cell, pair_sums(left, right))
    for plane in range(count):
        for cell in range(0, columns, LANES):
            store_within(votes[plane], (rows - 1) * columns + cell, splat(f32(0)))


@kernel
def inverse_norms(votes: Floats2, columns: int, norms: Floats) -> None:
    """One over the gradient energy of each cell's 3 by 3 neighbourhood, and zero in the spare row and column."""
    count = votes.shape[1]
    energy, across = scratch(count + 2 + LANES, np.float32), scratch(count + 2 * columns + LANES, np.float32)
    for wanted in range(0, count, LANES):
        cell, sums = min(wanted, count - LANES), splat(f32(0))
        for axis in range(0, len(votes), 2):
            both = load(votes, axis * count + cell) - load(votes, (axis + 1) * count + cell)
            sums = sums + both * both
        store(energy, cell + 1, sums)
    for end in range(columns, count + 1, columns):  # the spare column stands for the cell to its left
        energy[end] = energy[end - 1]
    for cell in range(0, count, LANES):
        store(across, cell + columns, load(energy, cell) + f32(2) * load(energy, cell + 1) + load(energy, cell + 2))
    for start in range(0, count, columns):
        across[start + columns] = f32(3) * energy[start + 1] + energy[start + 2]
    for column in range(columns):
        across[column], across[count + column] = across[columns + column], across[count - columns + column]
    for cell in range(0, count, LANES):
        sums = load(across, cell) + f32(2) * load(across, cell + columns) + load(across, cell + 2 * columns)
        store_within(norms, cell, f32(1) / root(maximum(sums * f32(0.25), f32(0)) + f32(NOISE**2)))
    for column in range(columns):
        norms[count - columns + column] = 0
    for end in range(columns, count, columns):
        norms[end - 1] = 0


@kernel
def describe_gradients(patch: Floats2, channels: Floats3) -> None:
    """Channel 2k is the strength of edges across axis k, and channel 2k + 1 tells dark-to-light from light-to-dark."""
    count, rows, columns = channels.shape
    votes, norms = shaped(channels, (count, rows * columns)), scratch(rows * columns, np.float32)
    pool_votes(patch, channels)
    inverse_norms(votes, columns, norms)
    for axis in range(0, count, 2):
        strength, polarity = votes[axis], votes[axis + 1]
        for cell in range(len(norms)):
            agrees, opposes = strength[cell] * norms[cell], -polarity[cell] * norms[cell]
            strength[cell] = min(agrees + opposes, f32(CLIP))
            polarity[cell] = f32(POLARITY) * (min(agrees, f32(CLIP)) - min(opposes, f32(CLIP)))


@kernel
def describe_cells(source: Source, pose: Pose, channels: Floats3) -> None:
    """The gradients of a pose, on the channels' grid."""
    patch = scratch((CELL * channels.shape[1] + 2, CELL * channels.shape[2] + 2), np.float32)
    sample_cells(source, pose, patch)
    describe_gradients(patch, channels)
