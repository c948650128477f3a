import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge_tld.tracking.features.window import LIKELIHOOD_WEIGHT
from edge_tld.tracking.follow import camera, fourier, masked_filter, size
from tests.kernels import reference
from tests.kernels.arrays import dirty, floats, spectra


def bump(shape, column, row, width=1.2):
    """A Gaussian of height one on a cyclic grid."""
    down, across = [(np.arange(n) - at + n / 2) % n - n / 2 for n, at in zip(shape, (row, column), strict=True)]
    return np.exp(-np.add.outer(down**2, across**2) / (2 * width**2)).astype(np.float32)


def transformed(planes):
    result = fourier.spectra_for(planes)
    fourier.forward(planes, result)
    return result


@pytest.mark.parametrize("shape", [(1, 7, 9), (12, 24, 24), (2, 15, 8)])
def test_forward_and_inverse(random, shape):
    planes, back = floats(random, *shape), dirty(*shape)
    planes_f = transformed(planes)
    fourier.inverse(planes_f, back)
    assert_allclose(planes_f, np.fft.rfft2(planes), atol=1e-4)  # and so the inverse leaves its input alone
    assert_allclose(back, planes, atol=1e-5)


def test_find_peak_is_exact_for_a_gaussian_even_astride_the_rim(random):
    for column, row in [random.uniform(0, 12, 2), (-0.3, 12.4), (16.2, -0.4)]:
        response = bump((13, 17), column, row)
        assert fourier.find_peak(response) == pytest.approx((column, row, response.max()), abs=1e-3)


def test_find_peak_fits_a_parabola_to_a_response_below_zero(random):
    column, row = random.uniform(2, 6, 2)
    response = -1 - np.add.outer((np.arange(9) - row) ** 2, (np.arange(11) - column) ** 2).astype(np.float32)
    assert fourier.find_peak(response) == pytest.approx((column, row, response.max()), abs=1e-3)


@pytest.mark.parametrize("level", [-1, 0, 1])
def test_find_peak_stays_on_a_flat_response(level):
    assert fourier.find_peak(np.full((5, 5), level, np.float32)) == (0, 0, level)


def test_taper(random):
    planes, window, tapered = floats(random, 2, 9, 13, high=255), floats(random, 9, 13), dirty(2, 9, 13)
    camera.taper(planes, window, tapered)
    assert_allclose(tapered, (planes - planes.mean((1, 2), keepdims=True)) * window, atol=1e-3)


@pytest.mark.parametrize("newest", [0, 1])
def test_cross_phase(random, newest):
    pair, gains = 20 * spectra(random, 2, 9, 7), floats(random, 9, 7, low=0)
    product = pair[newest] * pair[1 - newest].conj()
    camera.cross_phase(pair, newest, gains)
    assert_allclose(pair[0], gains * product / (abs(product) + 1), atol=1e-5)


def test_average_over_box_away_from_the_rim(random):
    plane, means, (w, h) = floats(random, 21, 25), dirty(21, 25), random.uniform(1, 12, 2)
    masked_filter.average_over_box(plane, w, h, means)
    assert_allclose(means[:, 6:-6], reference.average_over_box(plane, w, h)[:, 6:-6], atol=1e-5)


def test_multiply_planes(random):
    planes, factors = floats(random, 3, 7, 11), floats(random, 7, 11)
    expected = planes * factors
    masked_filter.multiply_planes(planes, factors)
    assert_allclose(planes, expected, atol=1e-6)


def test_correlate_slides_the_filter_over_the_features(random):
    features, weights, response_f = floats(random, 3, 7, 10), floats(random, 3, 7, 10), spectra(random, 1, 7, 6)
    masked_filter.correlate(transformed(features), transformed(weights).conj(), response_f)
    expected = [[(np.roll(features, (-y, -x), (1, 2)) * weights).sum() for x in range(10)] for y in range(7)]
    assert_allclose(np.fft.irfft2(response_f[0]), expected, atol=1e-4)


def test_read_response(random):
    shape, (column, row) = (24, 24), random.uniform(0, 8, 2)
    mixed = bump(shape, column, row, 0.7) + 0.3 * bump(shape, 17, 15, 0.7)
    colours, taper = floats(random, *shape), floats(random, *shape, low=0)
    response = mixed - np.float32(masked_filter.COLOUR_MIX / LIKELIHOOD_WEIGHT) * taper * colours
    expected = column, row, mixed.max(), colours[round(row), round(column)] / LIKELIHOOD_WEIGHT, 0.3 / mixed.max()
    assert masked_filter.read_response(response, colours, taper) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("cells", [7, 12])
def test_step_toward_label(random, cells):
    shape = cells, cells // 2 + 1
    features_f, filter_f, label_f = spectra(random, 5, *shape), spectra(random, 5, *shape), spectra(random, *shape)
    arguments = features_f, label_f, *random.uniform(-4, 4, 2), 1.5, filter_f
    expected = reference.step_toward_label(*arguments)
    masked_filter.step_toward_label(*arguments)
    assert_allclose(filter_f, expected, atol=1e-4)


def test_blend(random):
    new, average = floats(random, 37), floats(random, 37)
    expected = 0.2 * new + 0.8 * average
    size.blend(new, 0.2, average)
    assert_allclose(average, expected, atol=1e-6)


@pytest.mark.parametrize("cells", [7, 12, 20])
def test_align(random, cells):
    template, grid = floats(random, size.CHANNELS, cells, cells, low=0, high=0.3), size.SizeEstimator(cells)._grid
    features = 0.7 * template + 0.3 * np.roll(template, 1, 2) + floats(random, *template.shape) / 50
    assert_allclose(size.align(template, features, grid), reference.align(template, features, grid), atol=1e-4)
    assert size.align(template, template, grid) == (0, 0, 0, 0)
    assert size.align(0 * template, 0 * template, grid) == (0, 0, 0, 0)
