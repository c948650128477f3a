import numpy as np
import pytest

from edge_tld.tracking.follow.cast import Cast, measure_cast, recoloured, tone_change
from edge_tld.tracking.follow.exposure import correlate


def planes(seed, chroma):
    spreads = np.array([30, chroma, chroma])[:, None, None]
    return (128 + spreads * np.random.default_rng(seed).normal(size=(3, 12, 16))).clip(0, 255).astype(np.uint8)


def cast(colours):
    return Cast(*measure_cast(colours))


@pytest.mark.parametrize("seed", range(5))
def test_a_cast_is_the_planes_moments(seed):
    colours = planes(seed, 6)
    covariances = np.cov(colours.reshape(3, -1), bias=True)[0]
    variance = covariances[0] + 1
    expected = [*colours.mean(axis=(1, 2)), *covariances[1:] / variance, variance**0.5]
    assert cast(colours)[:6] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_tone_undoes_a_change_of_exposure(seed):
    before = planes(seed, 6)
    after = (0.5 * before + np.array([5, 70, 64])[:, None, None]).astype(np.uint8)
    tone = tone_change(cast(before), cast(after), inverted=False)
    undone = np.tensordot(tone[:, :3], after, 1) + tone[:, 3, None, None]
    assert np.abs(undone - before).max() < 2
    assert tone_change(cast(before), cast(before), inverted=False) is None


@pytest.mark.parametrize("seed", range(5))
def test_two_pictures_correlate_by_their_brightness(seed):
    one = planes(seed, 6)
    for other in (one // 2 + planes(seed + 9, 6) // 3, 255 - one, planes(seed + 9, 6)):
        assert correlate(one, other) == pytest.approx(np.corrcoef(one[0].ravel(), other[0].ravel())[0, 1], abs=0.01)


def test_colour_that_goes_from_the_whole_picture_counts_and_one_coat_does_not():
    grey, coat = planes(0, 0), planes(0, 0)
    coat[1:, 5:7, 8] = [[90], [220]]
    assert recoloured(cast(planes(0, 6)), cast(grey))
    assert not recoloured(cast(coat), cast(grey))
