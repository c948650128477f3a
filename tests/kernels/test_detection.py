import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edge_tld import Box, Frame
from edge_tld.tracking.box import Pose
from edge_tld.tracking.detect import ferns, scanner, tiling, windows
from edge_tld.tracking.features import colour
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.features.sampling import round_to_bytes
from edge_tld.tracking.papers import deep_ferns
from tests.kernels import reference
from tests.kernels.arrays import dirty, floats, octets


class Grid:
    """Random windows on a random plane, and buffers as the scanner lays them out."""

    def __init__(self, random):
        self.rows, self.columns, self.down, self.across = random.integers(5, 15, size=4).tolist()
        self.rim = int(random.integers(3))
        shape = self.down + self.rows + 2 * self.rim - 1, self.across + self.columns + 2 * self.rim - 1
        self.plane, self.stride = octets(random, *shape), shape[1]
        self.places = np.add.outer(np.arange(self.down) * self.stride, np.arange(self.across))
        self.scores = dirty((self.places.max() // windows.BLOCK + 1) * windows.BLOCK)
        self.window = self.rim, self.rows, self.columns
        self.pixels = reference.windows(self.plane, *self.window)


@pytest.fixture
def grid(random):
    return Grid(random)


def test_add_colour_contrast(random, grid):
    planes, likelihood = octets(random, 3, *grid.plane.shape), floats(random, colour.BINS, low=0)
    ratings, (rim, rows, columns) = likelihood[reference.colour_bins(planes)], grid.window
    middles = reference.windows(ratings, rim + 1, rows - 2, columns - 2).mean(2)
    wholes = reference.windows(ratings, 0, rows + 2 * rim, columns + 2 * rim).mean(2)
    expected = grid.scores[grid.places] + windows.MIDDLE_WEIGHT * middles + windows.WHOLE_WEIGHT * wholes
    windows.add_colour_contrast(planes, likelihood, *grid.window, grid.scores)
    assert_allclose(grid.scores[grid.places], expected, atol=1e-4)


def test_a_window_is_the_same_alone_as_in_a_tile(random):
    pairs = ferns.random_pairs(random, [[0, 0, 0, 0, 1, 2]] * 4, 10, 12)
    scan = scanner.Scanner(10, 8, 1, ferns.Ferns(pairs), colour.ColourModel())
    scan.ferns.leaves[:] = floats(random, 4, 64, low=0)
    picture = Picture.of(Frame(octets(random, 60, 70, 3)))
    proposals = scan.scan(picture, scanner.Tile(Pose(11, 9, 10, 8), 45, 37), 0, -1, 3, 5)
    assert len(proposals) == 3
    for _, pose, code in proposals:
        alone, variance = scan.inspect(picture, Pose(*np.round(pose)))
        assert_array_equal(alone, code)
        assert variance == pytest.approx(picture.grey(pose, 8, 10).var(), rel=1e-3)


def test_sums_that_overflow_still_give_the_variance():
    grey, scores = np.tile(np.array([255, 251], np.uint8), (400, 50)), dirty(39_008)
    for least, score in ((3.9, 0), (4.1, windows.REJECTED)):
        windows.reject_flat(grey, 0, 10, 10, least, scores)
        assert_array_equal(scores[:39_000], score)


def test_reject_flat(grid):
    variances = grid.pixels.var(2)
    least = variances.mean()
    windows.reject_flat(grid.plane, *grid.window, least, grid.scores)
    assert_array_equal(grid.scores[grid.places], np.where(variances >= least, 0, windows.REJECTED))


@pytest.mark.parametrize("most", [1, 5, 128])
def test_best_windows_with_no_spacing_are_the_highest(random, grid, most):
    scores, places = floats(random, len(grid.scores)), dirty(most, dtype=np.int32)
    count = windows.best_windows(scores, grid.stride, grid.across, grid.down, 0, -0.2, places)
    expected = sorted((place for place in grid.places.flat if scores[place] > -0.2), key=lambda place: -scores[place])
    assert places[:count].tolist() == expected[:most]


@pytest.mark.parametrize("apart", [2, 5])
def test_best_windows_keep_apart_and_begin_with_the_best(random, grid, apart):
    scores, places = floats(random, len(grid.scores), low=0), dirty(4, dtype=np.int32)
    found = places[: windows.best_windows(scores, grid.stride, grid.across, grid.down, apart, 0, places)]
    assert scores[found[0]] == scores[grid.places].max()
    assert np.isin(found, grid.places).all()
    assert (np.diff(scores[found]) <= 0).all()
    for one, other in itertools.combinations(found, 2):
        assert abs(np.subtract(divmod(one, grid.stride), divmod(other, grid.stride))).max() >= apart


def test_best_windows_give_one_place_for_each_hill(random):
    tops, heights = np.array([(3, 4), (5, 20), (16, 9), (17, 25)]), random.permutation(4) + 1
    cells = np.moveaxis(np.indices((20, 30)), 0, -1)
    scores = sum(h * np.exp(-((cells - top) ** 2).sum(2) / 2) for top, h in zip(tops, heights, strict=True))
    places = dirty(3, dtype=np.int32)
    assert windows.best_windows(scores.astype(np.float32).ravel(), 30, 30, 20, 4, 0.1, places) == 3
    assert_array_equal(places, tops[np.argsort(-heights)[:3]] @ (30, 1))


def test_round_to_bytes(random):
    grey, planes = floats(random, 7, 19, low=0, high=255), octets(random, 3, 7, 19)
    expected = [grey.round(), *planes[1:].copy()]
    round_to_bytes(grey, planes.reshape(-1))
    assert_array_equal(planes, expected)


@pytest.mark.parametrize("bits", [1, 5, 6, 13])
def test_encode_windows(random, grid, bits):
    planes = octets(random, 3, *grid.plane.shape) // random.choice([1, 32]).astype(np.uint8)
    pairs = ferns.random_pairs(random, random.integers(3, size=(3, bits)).tolist(), grid.rows, grid.columns)
    codes = deep_ferns.codes_of(planes, pairs, len(grid.scores))
    for (y, x), place in np.ndenumerate(grid.places):
        assert codes[:, place].tolist() == [reference.fern_code(planes[:, y:, x:], one, ferns.MARGIN) for one in pairs]
        ferns.encode_window(planes, pairs, place, code := dirty(len(pairs), dtype=np.int16))
        assert_array_equal(code, codes[:, place])


@pytest.mark.parametrize("count", [1, 16])
def test_shallow_ferns_score_as_deep_ones_do(random, grid, count):
    planes = octets(random, 3, *grid.plane.shape) // random.choice([1, 32]).astype(np.uint8) | 248 * (count == 1)
    pairs = ferns.random_pairs(random, random.integers(3, size=(count, ferns.BITS)).tolist(), grid.rows, grid.columns)
    leaves, scores = floats(random, count, 64, low=0), np.tile(floats(random, len(grid.scores)), (2, 1))
    scores[:, : windows.BLOCK + 3] = windows.REJECTED
    for kind, own in zip((ferns.Ferns, deep_ferns.DeepFerns), scores, strict=True):
        classifier = kind(pairs)
        classifier.leaves[:] = leaves
        classifier.add_scores(planes, own)
    assert_allclose(*scores[:, grid.places].clip(-2), atol=0.51 / 255)


@pytest.mark.parametrize("count", [1, 4, 10, 16])
def test_add_fern_scores(random, count):
    codes, leaves = random.integers(64, size=(count, 150), dtype=np.int16), floats(random, count, 64, low=0)
    scores = np.where(random.random(141) < 0.3, np.float32(windows.REJECTED), floats(random, 141))
    means = np.take_along_axis(leaves, codes[:, :141].astype(int), 1).mean(0)
    expected = np.where(scores == windows.REJECTED, scores, scores + means)
    deep_ferns.add_fern_scores(codes, leaves, scores)
    assert_allclose(scores, expected, atol=1e-5)


def test_learn_mistake(random):
    counts, leaves, full = np.zeros((2, 5, 4), np.float32), np.zeros((5, 4), np.float32), 6
    expected, each = np.zeros(counts.shape), np.arange(5)
    for code, positive in zip(random.integers(4, size=(150, 5), dtype=np.int16), random.random(150) < 0.5, strict=True):
        if (leaves[each, code].mean() > 0.4871) != positive:
            expected[int(positive), each, code] += 1
            expected *= full / expected.sum(0).clip(full)
        ferns.learn_mistake(code, bool(positive), 0.4871, full, counts, leaves)
        assert_allclose(counts, expected, atol=1e-4)
        assert_allclose(leaves, expected[1] / expected.sum(0).clip(1), atol=1e-4)
    assert counts.sum(0).max() == pytest.approx(full)


@pytest.mark.parametrize("pixels", [3000, scanner.TILE_PIXELS])
def test_tiles_cover_every_window_exactly_once(random, pixels):
    for _ in range(10):
        columns, rows = random.integers(6, 17, size=2).tolist()
        scan = scanner.Scanner(columns, rows, 1, ferns.Ferns(ferns.random_pairs(random, [[0]], rows, columns)), None)
        area = Box(*random.uniform(-50, 50, 2), *random.uniform(10, 700, 2))
        window = Box(*random.uniform(-300, 900, 2), *random.uniform(8, 90, 2))
        steps = np.divide(window[2:], (columns, rows))
        visits = np.zeros((np.subtract(area[2:], window[2:]) // steps + 1).clip(0).astype(int), int)
        for first, across, down in tiling.cover(scan, Pose.of(area), Pose.of(window), pixels):
            left, top = (np.subtract(first.box[:2], area[:2]) / steps).round().astype(int)
            assert first.box == pytest.approx((area.x + left * steps[0], area.y + top * steps[1], window.w, window.h))
            assert (across + columns + 1) * (down + rows + 1) <= pixels
            assert visits[left : left + across, top : top + down].size == across * down > 0
            visits[left : left + across, top : top + down] += 1
        assert (visits == 1).all()


def test_the_first_tile_holds_the_window(random):
    scan = scanner.Scanner(10, 10, 1, ferns.Ferns(ferns.random_pairs(random, [[0]], 10, 10)), None)
    window = Pose(*random.uniform(5, 985, 2), 10, 10)
    first, across, down = next(tiling.cover(scan, Pose(500, 500, 1000, 1000), window))
    assert first.x <= window.x < first.x + across
    assert first.y <= window.y < first.y + down
