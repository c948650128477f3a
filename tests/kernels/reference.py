"""Slow and obvious versions of the kernels, in float64."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_tld.tracking.features import appearance, colour, hog, patch, window
from edge_tld.tracking.follow import masked_filter, size


def _centres(start, length, count):
    return start + (np.arange(count) + 0.5) * length / count


def _picks(positions, pixels):
    """A matrix whose rows each pick the pixel that holds a position, or the nearest at the border."""
    return np.eye(pixels)[np.floor(positions).clip(0, pixels - 1).astype(int)]


def _resampler(start, length, count, pixels, tall=np.inf):
    centres, step = _centres(start, length, count), length / count
    if length > tall:
        return _picks(centres, pixels)
    if step > 2:
        return (_picks(centres - step / 4, pixels) + _picks(centres + step / 4, pixels)) / 2
    share = (centres[:, None] - 0.5) % 1
    return (1 - share) * _picks(centres - 0.5, pixels) + share * _picks(centres + 0.5, pixels)


def sample_grey(plane, x, y, w, h, rows, columns):
    return _resampler(y, h, rows, plane.shape[0], patch.TALL) @ plane @ _resampler(x, w, columns, plane.shape[1]).T


def sample_colour(planes, x, y, w, h, rows, columns):
    return _picks(_centres(y, h, rows), planes.shape[1]) @ planes @ _picks(_centres(x, w, columns), planes.shape[2]).T


def describe_gradients(pixels, count):
    dx, dy = pixels[1:-1, 2:] - pixels[1:-1, :-2], pixels[2:, 1:-1] - pixels[:-2, 1:-1]
    tent = 1 - np.abs(np.arange(2 * hog.CELL) + 0.5 - hog.CELL) / hog.CELL

    def pooled(angle):
        votes = (dx * np.cos(angle) + dy * np.sin(angle) - hog.SELECTIVITY * np.hypot(dx, dy)).clip(0)
        blocks = sliding_window_view(votes, (len(tent), len(tent)))[:: hog.CELL, :: hog.CELL]
        return (blocks * np.outer(tent, tent)).sum((2, 3))

    angles = np.arange(0, count, 2) * np.pi / count
    agrees, opposes = np.array([pooled(a) for a in angles]), np.array([pooled(a + np.pi) for a in angles])
    energy = sliding_window_view(np.pad(((agrees + opposes) ** 2).sum(0), 1, "edge"), (3, 3))
    norm = np.sqrt((energy * np.outer([1, 2, 1], [1, 2, 1])).sum((2, 3)) / 4 + hog.NOISE**2)
    agrees, opposes = agrees / norm, opposes / norm
    strength = (agrees + opposes).clip(0, hog.CLIP)
    polarity = hog.POLARITY * (agrees.clip(0, hog.CLIP) - opposes.clip(0, hog.CLIP))
    return np.pad(np.stack([strength, polarity], 1).reshape(count, *norm.shape), ((0, 0), (0, 1), (0, 1)))


def label_patterns(pixels, margin):
    ring = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]
    rings = [[code >> bit & 1 for bit in range(8)] for code in range(256)]
    uniform = [bits for bits in rings if sum(bits[i] != bits[i - 1] for i in range(8)) <= 2]
    labels = np.empty(np.subtract(pixels.shape, 2), int)
    for row, column in np.ndindex(labels.shape):
        bits = [pixels[row + 1 + dy, column + 1 + dx] >= pixels[row + 1, column + 1] + margin for dy, dx in ring]
        labels[row, column] = uniform.index(bits) if bits in uniform else len(uniform)
    return labels


def colour_bins(planes):
    luma, (blue, red) = planes[0].astype(int), (planes[1:].astype(int).clip(60, 187) - 60) // 8
    return luma // 16 * 256 + blue * 16 + red


def colour_histograms(bins, x, y, w, h):
    """Of the box, its middle counting most, and of the margin around it."""
    down, across = np.indices(bins.shape) + 0.5 - np.array([y, x])[:, None, None]
    margin = colour.SURROUND * np.sqrt(w * h)
    inside = (abs(across) < w / 2) & (abs(down) < h / 2)
    around = (abs(across) < w / 2 + margin) & (abs(down) < h / 2 + margin) & ~inside
    weights = inside * (1 - 0.8 * ((2 * across / w) ** 2 + (2 * down / h) ** 2)).clip(0)
    counts = np.array([np.bincount(bins.ravel(), one.ravel(), colour.BINS) for one in (weights, around)])
    return counts / (counts.sum(1, keepdims=True) + 1e-6)


def _halved(planes):
    count, rows, columns = planes.shape
    return planes.reshape(count, rows // 2, 2, columns // 2, 2).mean((2, 4))


def describe_colours(planes, ratings):
    cells = _halved(np.vstack([planes, ratings[None]]).astype(float))
    cells -= cells.mean((1, 2), keepdims=True)
    cells[0] *= window.BRIGHTNESS_WEIGHT / (cells[0].std() + 10)
    cells[1:3] *= window.CHROMA_WEIGHT / (cells[1:3].std() + 3)
    cells[3] *= window.LIKELIHOOD_WEIGHT
    return cells


def pack_appearance(gradients, planes, patterns, emphasis):
    cells, scales = _halved(planes).reshape(3, -1), appearance.SCALES
    parts = [
        gradients.reshape(len(gradients), -1) * emphasis[0] * scales[0],
        (cells[0] - cells[0].mean()) / (cells[0].std() + 3) * emphasis[1] * scales[1],
        (cells[1:] - 128) * 150 / (cells[0].mean() + 30) * emphasis[1] * scales[2],
        np.sqrt(patterns) * scales[3],
    ]
    return (np.concatenate([part.ravel() for part in parts]) + 128).clip(0, 255)


def average_over_box(plane, w, h):
    """A cell counts by the share of it that the box covers."""

    def weights(side, length):
        return (side / 2 + 0.5 - abs(np.subtract.outer(np.arange(length), np.arange(length)))).clip(0, 1) / side

    return weights(h, plane.shape[0]) @ plane @ weights(w, plane.shape[1])


def step_toward_label(features_f, label_f, across, down, inertia, filter_f):
    """At each frequency, minimise |x.w - y|^2 + inertia |w - old|^2 by its normal equations, and overshoot."""
    channels, cells, _ = features_f.shape
    turns = np.add.outer(np.fft.fftfreq(cells) * down, np.fft.rfftfreq(cells) * across)
    label_f, result = label_f * np.exp(-2j * np.pi * turns), filter_f.astype(complex)
    for row, column in np.ndindex(label_f.shape):
        x, old = features_f[:, row, column], filter_f[:, row, column]
        normal = np.outer(x.conj(), x) + inertia * np.eye(channels)
        best = np.linalg.solve(normal, x.conj() * label_f[row, column] + inertia * old)
        result[:, row, column] += masked_filter.STEP * (best - old)
    return result


def align(template, features, grid):
    """One damped Gauss-Newton step, with less weight on the cells that differ most."""
    weight, x, y = grid.reshape(3, *template.shape[1:])
    dy, dx = np.gradient((template + features) / 2, axis=(1, 2))
    error = template - features
    weight = weight / ((error**2).sum(0) + size.OUTLIER)
    jacobian = np.stack([dx, dy, x * dx + y * dy, x * dx - y * dy]).reshape(4, -1).astype(float)
    weighted = jacobian * np.broadcast_to(weight, error.shape).ravel()
    normal = weighted @ jacobian.T
    return np.linalg.solve(normal + np.diag(size.DAMPING * normal.diagonal() + 1e-3), weighted @ error.ravel())


def windows(plane, inset, rows, columns):
    """The pixels of every window that fits with `inset` pixels to spare all round, as (down, across, pixel)."""
    inner = plane[inset : plane.shape[0] - inset, inset : plane.shape[1] - inset].astype(float)
    views = sliding_window_view(inner, (rows, columns))
    return views.reshape(*views.shape[:2], -1)


def fern_code(planes, comparisons, margin):
    bits = [int(planes[plane, a, b]) - int(planes[plane, c, d]) > margin for plane, a, b, c, d in comparisons]
    return int("".join("01"[bit] for bit in map(int, bits)), 2)


class Kalman:
    """The textbook filter on [x, y, w, h, vx, vy]."""

    def __init__(self, measured, noise, first_speed, acceleration, growth):
        self.x, self.P = np.array([*measured, 0, 0], float), np.diag([noise] * 4 + [first_speed] * 2)
        self.H, self.R = np.eye(4, 6), noise * np.eye(4)
        self.acceleration, self.growth = acceleration, growth

    def predict(self, t):
        F, Q = np.eye(6), np.diag([0, 0, self.growth * t, self.growth * t, 0, 0])
        F[0, 4] = F[1, 5] = t
        for axis in ([0, 4], [1, 5]):
            Q[np.ix_(axis, axis)] = self.acceleration * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
        self.x, self.P = F @ self.x, F @ self.P @ F.T + Q

    def correct(self, measured):
        K = self.P @ self.H.T @ np.linalg.inv(self.H @ self.P @ self.H.T + self.R)
        self.x, self.P = self.x + K @ (measured - self.H @ self.x), (np.eye(6) - K @ self.H) @ self.P
