import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edge_tld import Frame
from edge_tld.tracking.features import appearance, colour, hog, lbp, window
from edge_tld.tracking.features.picture import Picture
from tests.kernels import reference
from tests.kernels.arrays import dirty, floats, octets


@pytest.mark.parametrize(("rows", "columns", "count"), [(3, 3, 2), (8, 8, 8), (5, 11, 18), (13, 7, 8), (24, 24, 8)])
def test_describe_gradients(random, rows, columns, count):
    describer, channels = hog.Hog(rows, columns), dirty(count, rows, columns)
    for contrast in (255, 1, 0):  # the buffers are used again, as they are from frame to frame
        pixels = floats(random, *describer.patch.shape, low=0, high=contrast)
        hog.describe_gradients(pixels, describer._gradients, describer._pooled, channels)
        assert_allclose(channels, reference.describe_gradients(pixels, count), atol=1e-4)


def test_hog_is_centred_on_its_box():
    grey, channels = np.zeros((100, 100), np.uint8), dirty(8, 8, 8)
    grey[44:56, 34:46] = 200
    hog.Hog(8, 8).describe(Picture.of(Frame(grey)), 40, 50, 32, 32, channels)
    strength = channels[::2, :-1, :-1].sum(0)
    assert strength.max() > 0.1
    assert_allclose(strength, strength[::-1, ::-1], atol=0.02)


def test_label_patterns(random):
    rows, columns = random.integers(1, 36, size=2)
    pixels, labels = random.integers(6, size=(rows + 2, columns + 2)), dirty(rows, columns, dtype=np.uint8)
    for margin in (0, 2):
        lbp.label_patterns(pixels.astype(np.float32), margin, labels)
        assert_array_equal(labels, reference.label_patterns(pixels, margin))


def test_count_patterns(random):
    labels = octets(random, *2 * random.integers(1, 20, size=2)) % lbp.PATTERNS
    histograms = dirty(lbp.REGIONS, lbp.PATTERNS)
    lbp.count_patterns(labels, histograms)
    quarters = [quarter for half in np.vsplit(labels, 2) for quarter in np.hsplit(half, 2)]
    assert_array_equal(histograms, [np.bincount(one.ravel(), minlength=lbp.PATTERNS) for one in quarters])


def test_rate_colours(random):
    planes, likelihood = octets(random, 3, 23, 37), floats(random, colour.BINS)
    bins, ratings = dirty(23, 37, dtype=np.int32), dirty(23, 37)
    colour.rate_colours(planes, likelihood, bins, ratings)
    assert_array_equal(bins, reference.colour_bins(planes))
    assert_array_equal(ratings, likelihood[bins])


@pytest.mark.parametrize("centre", [(20.2, 15.7), (1.3, 29.1), (-500.0, 900.0)])
def test_learn_colours(random, centre):
    model, expected = colour.ColourModel(), 0
    for rate in (1, colour.RATE, colour.RATE):
        bins = random.integers(60, size=(31, 43), dtype=np.int32) * 69
        box = *centre, *random.uniform(4, 20, 2)
        model.learn(bins, *box)
        expected = (1 - rate) * expected + rate * reference.colour_histograms(bins, *box)
        likelihood = (expected[0] + colour.RARE * colour.UNSEEN) / (expected.sum(0) + colour.RARE)
        assert_allclose(model.memory()["histograms"], expected, atol=1e-5)
        assert_allclose(model.likelihood, likelihood, atol=1e-3)


def test_describe_colours(random):
    rows, columns = random.integers(3, 25, size=2)
    planes, ratings = octets(random, 3, 2 * rows, 2 * columns), floats(random, 2 * rows, 2 * columns, low=0)
    channels = dirty(window.COLOUR_CHANNELS, rows, columns)
    window.describe_colours(planes, ratings, channels)
    assert_allclose(channels, reference.describe_colours(planes, ratings), atol=1e-4)


def test_pack_appearance(random):
    cells = appearance.CELLS
    gradients, planes = floats(random, appearance.CHANNELS, cells, cells), octets(random, 3, 2 * cells, 2 * cells)
    patterns, emphasis = floats(random, lbp.REGIONS, lbp.PATTERNS, low=0, high=256), floats(random, 2, cells**2, low=0)
    vector = np.zeros(appearance.Appearance.size, np.uint8)
    appearance.pack_appearance(gradients, planes, patterns, emphasis, appearance.SCALES, vector)
    expected = reference.pack_appearance(gradients, planes, patterns, emphasis)
    assert_allclose(vector[: len(expected)], expected, atol=0.501)
    assert not vector[len(expected) :].any()
