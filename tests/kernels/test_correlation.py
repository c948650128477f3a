import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge_tld.tracking.follow import alignment, correlation
from edge_tld.tracking.follow.peaks import find_peak
from edge_tld.tracking.follow.window import LIKELIHOOD_WEIGHT
from edge_tld.tracking.parameters import AlignmentParameters
from tests.kernels import reference
from tests.kernels.arrays import dirty, floats

every_size = pytest.mark.parametrize(("cells", "rows", "columns"), [(16, 7, 5), (24, 3, 11), (32, 19, 1)])


def bump(shape, column, row, width=1.2):
    """A Gaussian of height one on a cyclic grid."""
    down, across = [(np.arange(n) - at + n / 2) % n - n / 2 for n, at in zip(shape, (row, column), strict=True)]
    return np.exp(-np.add.outer(down**2, across**2) / (2 * width**2)).astype(np.float32)


def test_find_peak_is_exact_for_a_gaussian_even_astride_the_rim(random):
    for column, row in [random.uniform(0, 12, 2), (-0.3, 12.4), (16.2, -0.4)]:
        response = bump((13, 17), column, row)
        assert find_peak(response) == pytest.approx((column, row, response.max()), abs=1e-3)


def test_find_peak_fits_a_parabola_to_a_response_below_zero(random):
    column, row = random.uniform(2, 6, 2)
    response = -1 - np.add.outer((np.arange(9) - row) ** 2, (np.arange(11) - column) ** 2).astype(np.float32)
    assert find_peak(response) == pytest.approx((column, row, response.max()), abs=1e-3)


@pytest.mark.parametrize("level", [-1, 0, 1])
def test_find_peak_stays_on_a_flat_response(level):
    assert find_peak(np.full((5, 5), level, np.float32)) == (0, 0, level)


def tapered(random, cells, columns):
    """The rim is blank, because there the kernels' rows run on into each other."""
    channels = floats(random, 3, cells, cells)
    channels[..., : columns // 2] = channels[..., cells - columns // 2 :] = 0
    return channels


def filter_of(taps, box, taper, bias=(0, 0), colour_mix=0.0):
    fourier, mask = np.fft.fft(np.eye(len(taper))), np.ones(taps.shape[1:])
    arrays = taps, bias, mask, box[None], taper, fourier.real - fourier.imag
    return correlation.Filter(*(np.array(one, np.float32) for one in arrays), colour_mix, 0.8, 1.5)


@every_size
def test_slide(random, cells, rows, columns):
    channels, taps = tapered(random, cells, columns), floats(random, 3, rows, columns)
    correlation.slide(channels, taps, response := dirty(cells, cells))
    assert_allclose(response, reference.slide(channels, taps), atol=1e-4)


def test_respond(random):
    shape, (column, row), mix = (24, 24), random.uniform(4, 10, 2), 0.2
    taper, box = floats(random, *shape, low=0.5), floats(random, 3, 5, low=0)
    likelihood = np.pad(floats(random, 20, 20), 2)
    colours = reference.slide(likelihood[None], box[None]) / LIKELIHOOD_WEIGHT
    mixed = bump(shape, column, row, 0.7) + 0.3 * bump(shape, 17.2, 14.9, 0.7)
    channels = np.array([mixed - mix * colours, likelihood], np.float32)
    first_only = np.array([1, 0], np.float32).reshape(2, 1, 1)
    best = column - 0.05, row + 0.02, mixed.max()
    expected = *best, 17.15, 14.92, mixed[15, 17]
    assert correlation.respond(filter_of(first_only, box, taper, (0.05, -0.02), mix), channels) == pytest.approx(
        expected, abs=1e-3
    )


def test_label_errors(random):
    response, (x, y) = floats(random, 24, 24), random.uniform(8, 16, 2)
    correlation.label_errors(errors := response.copy(), x, y, 0.9)
    assert_allclose(errors, bump((24, 24), x, y, 0.9) - response, atol=1e-5)


@pytest.mark.parametrize("cells", [16, 24])
def test_whiten(random, cells):
    channels, errors = tapered(random, cells, 1), floats(random, cells, cells)
    fourier = np.fft.fft(np.eye(cells))
    expected = reference.whiten(errors, channels, 30)
    correlation.whiten(errors, channels, np.ascontiguousarray(fourier.real - fourier.imag, np.float32), 30)
    assert_allclose(errors, expected, atol=1e-6)


@every_size
def test_step_taps(random, cells, rows, columns):
    channels, errors = tapered(random, cells, columns), floats(random, cells, cells)
    taps, mask = floats(random, 3, rows, columns), floats(random, rows, columns, low=0)
    expected = (taps + 1.5 * reference.tap_gradient(channels, errors, rows, columns)) * mask
    correlation.step_taps(channels, errors, mask, 1.5, taps)
    assert_allclose(taps, expected, atol=1e-3)


def test_train_takes_one_step_and_notes_where_the_peak_fell(random):
    channels, taps, (x, y) = tapered(random, 16, 7), floats(random, 3, 5, 7) / 100, random.uniform(6, 9, 2)
    filter = filter_of(taps, np.ones((1, 1)), np.ones((16, 16)), bias=(0.03, -0.04))
    errors = reference.whiten(bump((16, 16), x, y, filter.label_width) - reference.slide(channels, taps), channels, 30)
    expected = taps + filter.step * reference.tap_gradient(channels, errors, 5, 7)
    correlation.train(filter, channels, x, y, 30)
    assert_allclose(filter.taps, expected, atol=1e-5)
    off = np.subtract(find_peak(reference.slide(channels, expected).astype(np.float32))[:2], (x, y))
    assert_allclose(filter.bias, off.clip(-correlation.LARGEST_BIAS, correlation.LARGEST_BIAS), atol=1e-3)


def test_blend(random):
    new, average = floats(random, 2, 3, 5, 7)
    expected = 0.2 * new + 0.8 * average
    alignment.blend(new, 0.2, average)
    assert_allclose(average, expected, atol=1e-6)


@pytest.mark.parametrize("cells", [10, 13, 20])
def test_align(random, cells):
    template, aspect = floats(random, alignment.CHANNELS, cells, cells, low=0, high=0.3), random.uniform(0.5, 2)
    features = 0.7 * template + 0.3 * np.roll(template, 1, 2) + floats(random, *template.shape) / 50
    grid = alignment.TemplateAligner(AlignmentParameters(cells=cells))._grid
    expected = reference.align(template, features, grid, aspect)
    assert_allclose(alignment.align(template, features, grid, aspect), expected, atol=1e-4)
    for same in (template, 0 * template):
        assert alignment.align(same, same, grid, aspect) == pytest.approx([0] * 6, abs=1e-5)
