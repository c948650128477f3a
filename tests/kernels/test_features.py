import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edge_tld import Frame
from edge_tld.tracking.box import Pose
from edge_tld.tracking.features import appearance, colour, graphics, hog, lbp
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow import window
from tests.kernels import reference
from tests.kernels.arrays import dirty, floats, octets


@pytest.mark.parametrize(("rows", "columns", "count"), [(3, 3, 2), (8, 8, 8), (5, 11, 18), (13, 7, 8), (24, 24, 8)])
def test_describe_gradients(random, rows, columns, count):
    channels = dirty(count, rows, columns)
    for contrast in (255, 1, 0):
        pixels = floats(random, hog.CELL * rows + 2, hog.CELL * columns + 2, low=0, high=contrast)
        hog.describe_gradients(pixels, channels)
        assert_allclose(channels, reference.describe_gradients(pixels, count), atol=1e-4)


def test_hog_is_centred_on_its_box():
    grey, channels = np.zeros((100, 100), np.uint8), dirty(8, 8, 8)
    grey[44:56, 34:46] = 200
    hog.describe_cells(Picture.of(Frame(grey)), Pose(40, 50, 32, 32), channels)
    strength = channels[::2, :-1, :-1].sum(0)
    assert strength.max() > 0.1
    assert_allclose(strength, strength[::-1, ::-1], atol=0.02)


def test_label_patterns(random):
    pixels = random.integers(6, size=random.integers(10, 38, size=2))
    for margin in (0, 2):
        lbp.label_patterns(pixels.astype(np.float32), margin, labels := dirty(*pixels[2:, 2:].shape, dtype=np.uint8))
        assert_array_equal(labels, reference.label_patterns(pixels, margin))


def test_count_patterns(random):
    labels = octets(random, *2 * random.integers(1, 20, size=2)) % lbp.PATTERNS
    quarters = [quarter for half in np.vsplit(labels, 2) for quarter in np.hsplit(half, 2)]
    expected = [np.bincount(one.ravel(), minlength=lbp.PATTERNS) for one in quarters]
    lbp.count_patterns(labels, histograms := dirty(lbp.REGIONS, lbp.PATTERNS))
    assert_array_equal(histograms, expected)


def test_find_marks(random):
    shape, inner = (graphics.SIDE,) * 2, slice(graphics.REACH, -graphics.REACH)
    last, evidence = floats(random, *shape, low=0, high=255), floats(random, 2, *shape, low=0, high=3 * graphics.PROOF)
    pixels = last + 10 * floats(random, *shape)
    expected = reference.find_marks(pixels, last, evidence[0])
    assert graphics.find_marks(pixels, last, False, evidence) == (expected > graphics.PROOF).sum() > 0
    assert_allclose(evidence[:, inner, inner], [expected, expected > graphics.PROOF], atol=1e-3)
    assert graphics.find_marks(pixels, last, True, evidence) == 0
    assert not evidence[:, inner, inner].any()


def test_colour_bins(random):
    planes = octets(random, 3, 23, 37)
    assert_array_equal(colour.colour_bins(planes), reference.colour_bins(planes))


def few_colours(random):
    return octets(random, 3, 60)[:, random.integers(60, size=(31, 43))].copy()


every_place = pytest.mark.parametrize("centre", [(20.2, 15.7), (1.3, 29.1), (-500.0, 900.0)])


@every_place
def test_learn_colours(random, centre):
    model, expected = colour.ColourModel(), 0
    for rate in (1, 0.04, 0.3):
        planes, box = few_colours(random), (*centre, *random.uniform(4, 20, 2))
        model.learn(colour.colour_bins(planes), *box, rate)
        expected = (1 - rate) * expected + rate * reference.colour_histograms(reference.colour_bins(planes), *box)
        likelihood = (expected[0] + colour.RARE * colour.UNSEEN) / (expected.sum(0) + colour.RARE)
        assert_allclose(model.memory()["histograms"], expected, atol=1e-5)
        assert_allclose(model.likelihood, likelihood, atol=1e-3)


@every_place
def test_compare_colours(random, centre):
    model, planes = colour.ColourModel(), few_colours(random)
    boxes = (18.1, 13.4, 15.2, 11.3), (*centre, *random.uniform(4, 20, 2))
    model.learn(colour.colour_bins(planes), *boxes[0], 1)
    learnt, seen = (reference.colour_histograms(reference.colour_bins(planes), *box)[0] for box in boxes)
    assert model.likeness(colour.colour_bins(planes), *boxes[0]) == pytest.approx(1, abs=1e-3)
    assert model.likeness(colour.colour_bins(planes), *boxes[1]) == pytest.approx(
        np.sqrt(learnt * seen).sum(), abs=1e-3
    )


@pytest.mark.parametrize("angle", [0, 0.3])
def test_describe_window(random, angle):
    picture, area, cells = Picture.of(Frame(octets(random, 90, 110, 3))), Pose(50.1, 40.2, 83.3, 61.7, angle), 16
    likelihood, taper, ours = (
        floats(random, colour.BINS, low=0),
        floats(random, cells, cells),
        window.Window.blank(cells),
    )
    window.describe_window(picture, area, likelihood, taper, ours)
    planes = picture.colours(area.adjusted(0.5 / cells, 0.5 / cells), 2 * cells, 2 * cells)
    gradients = reference.describe_gradients(picture.grey(area.scaled(66 / 64), 66, 66), window.GRADIENT_CHANNELS)
    colours = reference.describe_colours(planes, likelihood[reference.colour_bins(planes)])
    assert_array_equal(ours.bins, reference.colour_bins(planes))
    assert_allclose(ours.channels, np.vstack([gradients, colours]) * taper, atol=1e-4)


def test_describe_appearance(random):
    picture, pose = Picture.of(Frame(octets(random, 90, 110, 3))), Pose(50.1, 40.2, *random.uniform(10, 90, 2))
    area, vector = pose.scaled(appearance.CONTEXT), appearance.Appearance().describe(picture, pose)
    hog.sample_cells(picture, area, patch := dirty(34, 34))
    labels = reference.label_patterns(patch, appearance.LBP_MARGIN).reshape(2, 16, 2, 16).swapaxes(1, 2).reshape(4, -1)
    patterns = np.array([np.bincount(quarter, minlength=lbp.PATTERNS) for quarter in labels])
    gradients = reference.describe_gradients(patch, appearance.CHANNELS)
    expected = reference.pack_appearance(gradients, picture.colours(area, 16, 16), patterns, appearance.EMPHASIS)
    assert_allclose(vector[: len(expected)], expected, atol=0.51)
    assert not vector[len(expected) :].any()
