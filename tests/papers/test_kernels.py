"""Each kernel against the obvious NumPy."""

import itertools

import cv2
import numpy as np
import pytest

from edge_tld import Box
from edge_tld.tracking.box import Pose
from edge_tld.tracking.detect.scanner import Scanner
from edge_tld.tracking.papers import warps
from edge_tld.tracking.papers.clusters import link_boxes
from edge_tld.tracking.papers.correlation_model import CorrelationModel
from edge_tld.tracking.papers.deep_ferns import DeepFerns
from edge_tld.tracking.papers.kcf import cross_power, forward, gaussian, inverse, spectra_for
from edge_tld.tracking.papers.median_flow import correlate_points, distance_ratios
from edge_tld.tracking.papers.recognition import SIDE, UlbpClassifier
from edge_tld.tracking.papers.third_stage import NearestNeighbour
from edge_tld.tracking.papers.tld import aligned_pairs
from edge_tld.tracking.snapshot import VIEW_SHAPE
from tests.papers.scenes import START, picture, scene

VIEW = np.ones(VIEW_SHAPE, np.uint8)


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def correlation(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


@pytest.mark.parametrize("size", [225, 236])
def test_the_model_measures_correlation_and_settles_the_earlier_half(random, size):
    model = CorrelationModel(236, 8, 8)
    positives, negatives = random.integers(256, size=(2, 6, size), dtype=np.uint8)
    for positive, negative in zip(positives, negatives, strict=True):
        model.add(positive, VIEW, positive=True)
        model.add(negative, VIEW, positive=False)
        model.tick(1)
    for vector in [*positives, *negatives]:
        vector = vector // 2 + random.integers(100, size=size, dtype=np.uint8)
        sets = positives, positives[:3], negatives
        expected = [min((1 - correlation(vector, one)) / 2 for one in ones) for ones in sets]
        assert model.match(vector)[:3] == pytest.approx(expected, abs=1e-5)


def test_a_flat_vector_correlates_with_nothing_and_an_empty_set_is_farthest(random):
    model = CorrelationModel(225, 2, 2)
    model.add(random.integers(256, size=225, dtype=np.uint8), VIEW, positive=True)
    assert model.match(np.full(225, 255, np.uint8))[:3] == pytest.approx((0.5, 0.5, 1.0))


def test_a_patch_of_its_own_size_is_the_pixels(random):
    frame = random.integers(256, size=(40, 50), dtype=np.uint8)
    vector = NearestNeighbour().describe(picture(frame), Pose.of(Box(7, 9, 15, 15)))
    assert vector.tolist() == frame[9:24, 7:22].ravel().tolist()


def test_ulbp_counts_the_uniform_patterns_of_each_quarter(random):
    frame = random.integers(8, size=(SIDE + 2, SIDE + 2), dtype=np.uint8)
    ring = [(1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]
    codes = sum((frame[y : y + SIDE, x : x + SIDE] >= frame[1:-1, 1:-1]) << bit for bit, (y, x) in enumerate(ring))
    uniform = [code for code in range(256) if sum((code >> p & 1) != (code >> (p + 1) % 8 & 1) for p in range(8)) <= 2]
    expected = []
    for quarter in (part for half in np.vsplit(codes, 2) for part in np.hsplit(half, 2)):
        counts = [int((quarter == code).sum()) for code in uniform]
        expected += [*counts, quarter.size - sum(counts)]
    assert UlbpClassifier().describe(picture(frame), picture(frame).whole).tolist() == expected


def test_a_flat_quarter_fits_in_a_byte():
    black = picture(np.zeros((64, 64), np.uint8))
    assert UlbpClassifier().describe(black, black.whole).sum() == SIDE * SIDE


@pytest.mark.parametrize("shape", [(1, 7, 9), (12, 24, 24), (2, 15, 8)])
def test_forward_and_inverse(random, shape):
    planes, back = random.uniform(-1, 1, (2, *shape)).astype(np.float32)
    planes_f = spectra_for(planes)
    forward(planes, planes_f)
    inverse(planes_f, back)
    np.testing.assert_allclose(planes_f, np.fft.rfft2(planes), atol=1e-4)  # and so the inverse leaves its input alone
    np.testing.assert_allclose(back, planes, atol=1e-5)


def test_the_gaussian_kernel_is_that_of_every_cyclic_shift(random):
    ones, others = random.normal(size=(2, 3, 6, 8)).astype(np.float32)
    cross_f = np.zeros((1, 6, 5), np.complex64)
    spectra = [np.ascontiguousarray(np.fft.rfft2(planes), np.complex64) for planes in (ones, others)]
    energy = cross_power(*spectra, cross_f)
    kernel = np.ascontiguousarray(np.fft.irfft2(cross_f), np.float32)
    gaussian(kernel, energy, 200.0)
    for shift in np.ndindex(6, 8):
        expected = np.exp(-((ones - np.roll(others, shift, (1, 2))) ** 2).sum() / 200)
        assert kernel[0][shift] == pytest.approx(expected, rel=1e-4)


def test_points_are_correlated_over_the_patches_around_them(random):
    before, after = random.integers(256, size=(2, 40, 50), dtype=np.uint8)
    starts, ends = random.integers(5, 35, size=(2, 20, 2))
    scores = np.zeros(20, np.float32)
    correlate_points(before, after, starts.astype(np.float32), ends.astype(np.float32), 10, scores)
    expected = [
        correlation(before[y - 4 : y + 6, x - 4 : x + 6], after[v - 4 : v + 6, u - 4 : u + 6])
        for (x, y), (u, v) in zip(starts, ends, strict=True)
    ]
    assert scores == pytest.approx(expected, abs=1e-5)


def test_a_point_that_has_left_the_view_takes_the_nearest_patch(random):
    before, after = random.integers(256, size=(2, 40, 50), dtype=np.uint8)
    scores = np.zeros(1, np.float32)
    correlate_points(before, after, np.float32([[-3, 99]]), np.float32([[1e4, -1e4]]), 10, scores)
    assert scores[0] == pytest.approx(correlation(before[-10:, :10], after[:10, -10:]), abs=1e-5)


def test_distance_ratios_cover_every_pair(random):
    starts, ends = random.normal(size=(2, 9, 2)).astype(np.float32)
    ratios = np.zeros(36, np.float32)
    distance_ratios(starts, ends, ratios)
    pairs = itertools.combinations(range(9), 2)
    expected = [np.linalg.norm(ends[a] - ends[b]) / np.linalg.norm(starts[a] - starts[b]) for a, b in pairs]
    assert sorted(ratios) == pytest.approx(sorted(expected), rel=1e-4)


def test_linked_boxes_are_those_that_a_chain_of_overlaps_joins(random):
    boxes = np.hstack([random.uniform(0, 50, (60, 2)), random.uniform(20, 30, (60, 2))]).astype(np.float32)
    labels = np.zeros(60, np.int32)
    link_boxes(boxes, 0.5, labels)
    touching = np.array([[Box(*one).overlap(Box(*other)) > 0.5 for other in boxes] for one in boxes])
    assert labels.tolist() == np.linalg.matrix_power(touching, 60).argmax(axis=1).tolist()
    assert 1 < len(set(labels)) < 40


def test_warps_are_affine_resamplings(random):
    source = cv2.GaussianBlur(random.uniform(0, 255, (32, 32)).astype(np.float32), (0, 0), 1)
    poses = random.uniform(-0.4, 0.4, (5, 4)).astype(np.float32)
    noise, windows = random.normal(size=(10, 10, 5)).astype(np.float32), np.zeros((10, 10, 5), np.uint8)
    warps.warp_windows(source, 1.6, 2.0, poses, noise, 5.0, windows)
    across, down = np.meshgrid(*[np.linspace(-0.45, 0.45, 10)] * 2)
    for warp, (dx, dy, growth, turn) in enumerate(poses):
        points = (2 * across + 1j * down) * (1 + growth) * np.exp(1j * turn)
        maps = [(part * 20 + 15.5).astype(np.float32) for part in (dx + points.real / 2, dy + points.imag)]
        expected = cv2.remap(source, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) + 5 * noise[..., warp]
        assert windows[..., warp] == pytest.approx(expected, abs=1.5)


def test_an_idle_warp_has_the_code_that_the_scan_gives(random, monkeypatch):
    for name in ("SHIFT", "GROWTH", "NOISE"):
        monkeypatch.setattr(warps, name, 0.0)
    scanner, view = Scanner(10, 10, 0, DeepFerns(aligned_pairs(random, 10, 13, 10)), None), picture(scene(START))
    pose = Pose.of(START)
    differences = warps.Warps(scanner, random).codes(view, pose, 0.0) ^ scanner.inspect(view, pose)[0]
    assert max(np.unpackbits(row.view(np.uint8)).sum() for row in differences) <= 10  # of 130 comparisons


def test_kalals_comparisons_share_a_row_or_a_column_and_never_repeat(random):
    pairs = aligned_pairs(random, 10, 13, 10).reshape(130, 5).tolist()
    assert all((row == other_row) != (column == other_column) for _, row, column, other_row, other_column in pairs)
    assert len(set(map(tuple, pairs))) == 130
