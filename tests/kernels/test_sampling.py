import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edge_tld import Frame
from edge_tld.tracking.box import Pose
from edge_tld.tracking.features.picture import IN_VIEW, UNCHANGED, Picture
from edge_tld.tracking.features.sampling import TALL
from edge_tld.tracking.kernel import INTERPRETED
from tests.kernels import reference
from tests.kernels.arrays import FORMATS, LAYOUTS, octets, random_frame

every_frame = pytest.mark.parametrize(("format", "layout"), [(one, other) for one in FORMATS for other in LAYOUTS])
TURNS = np.arctan2([3, 12, -4, -5], [4, -5, 3, -12]).tolist()


def patches(random, turned=False):
    """Enlarged and shrunk, inside, astride and far outside. Upright, none lies where rounding would pick a pixel."""
    for reach in (10, 40, 40, 100, 10**4, 10**8):
        for largest_step in (2, 4, 8, int(TALL) // 4):
            rows, columns = random.integers(1, 20, size=2).tolist()
            step_x, step_y = (2 * random.integers(4 * largest_step, size=2) + 1) / 8
            x, y = random.integers(-reach, reach, size=2) + 1 / 64
            yield Pose(x, y, columns * step_x, rows * step_y, turned * random.choice(TURNS)), rows, columns


def assert_samples(picture, brightness, planes, turned, rounding):
    """`brightness` is read before the tone, and `planes` after it."""
    gain, _, _, offset = picture.tone[0]
    for pose, *shape in patches(np.random.default_rng(1), turned):
        if turned:
            grey = reference.sample_turned_grey(brightness, *pose, *shape)
        else:
            grey = reference.sample_grey(brightness, *pose[:4], *shape)
        assert_allclose(picture.grey(pose, *shape), (gain * grey + offset).clip(0, 255), atol=2.5)  # 8-bit weights
        assert_allclose(picture.colours(pose, *shape), reference.sample_colour(planes, *pose, *shape), atol=rounding)


both_ways = pytest.mark.parametrize("turned", [False, True], ids=["upright", "turned"])


@both_ways
@every_frame
def test_sampling(format, layout, turned):
    frame, brightness, planes = random_frame(np.random.default_rng(2), format, layout)
    assert_samples(Picture.of(frame), brightness, planes, turned, rounding=2 * (frame.format in ("bgr", "rgb")))


@both_ways
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("brightness_row", [(1.2, 0, 0, -40), (-1, 0, 0, 255)], ids=["brighter", "inverted"])
def test_a_tone_is_applied_as_pixels_are_read(format, brightness_row, turned):
    frame, brightness, planes = random_frame(np.random.default_rng(3), format, "compact")
    chroma_rows = UNCHANGED[1:] if frame.format == "grey" else [(0.1, 1.2, 0, -30), (-0.1, 0.05, 0.7, 45)]
    tone = np.array([brightness_row, *chroma_rows], np.float32)
    assert_samples(Picture.of(frame, tone=tone), brightness, reference.toned(planes, tone), turned, rounding=2.5)


@both_ways
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("low", "high"), [(0, 65536), (8000, 8400), (60000, 61000)])
def test_sixteen_bits_are_stretched_as_they_are_read(layout, low, high, turned):
    counts, tone = np.random.default_rng(4).integers(low, high, (31, 45), np.uint16), UNCHANGED.copy()
    tone[0] = np.array([300, 0, 0, -300 * low]) / (high - low) - (0, 0, 0, 20)
    planes = reference.toned(np.stack([counts, *np.full((2, *counts.shape), 128)]), tone)
    assert_samples(Picture.of(Frame(LAYOUTS[layout](counts)), tone=tone), counts, planes, turned, rounding=1.1)


@both_ways
@pytest.mark.parametrize("format", ["bgr", "rgb"])
def test_brightness_can_mix_the_primaries(format, turned):
    frame, _, planes = random_frame(np.random.default_rng(5), format, "padded")
    assert_samples(Picture.of(frame, mixed=True), (planes[0] - 16) * 255 / 219, planes, turned, rounding=2)


def test_mixed_brightness_is_in_whole_levels(random):
    pixels = octets(random, 16, 24, 3)
    picture = Picture.of(Frame(pixels), mixed=True)
    assert_array_equal(picture.grey(picture.whole, 16, 24), (pixels @ [29, 150, 77] + 128) // 256)


@every_frame
def test_a_frame_is_read_in_place(format, layout):
    frame = random_frame(np.random.default_rng(3), format, layout)[0]
    copied = format == "i420" and not frame.array.flags.c_contiguous
    assert np.may_share_memory(Picture.of(frame).memory, frame.array) != copied


@pytest.mark.skipif(INTERPRETED, reason="only machine code could be harmed")
@pytest.mark.parametrize("format", ["bgr", "i420"])
@pytest.mark.parametrize("angle", [0, 1])
@pytest.mark.parametrize("broken", [np.nan, np.inf, -np.inf, 1e30, -40, 0])
def test_a_broken_pose_reads_nothing_outside_the_frame(format, angle, broken):
    picture = Picture.of(Frame(np.full((48, 32, 3) if format == "bgr" else (48, 32), 90, np.uint8), format, (32, 32)))
    inside = picture.colours(picture.whole, 1, 1)
    for field in Pose._fields:
        pose = Pose(10, 10, 30, 30, angle)._replace(**{field: broken})
        assert (picture.colours(pose, 20, 20) == inside).all()
        assert_allclose(picture.grey(pose, 20, 20), 90, atol=1e-3)


def test_a_box_on_whole_pixels_is_a_crop(random):
    grey = octets(random, 31, 45)
    picture, crop = Picture.of(Frame(grey)), grey[20:29, 7:20]
    assert_allclose(picture.grey(Pose(13.5, 24.5, 13, 9), 9, 13), crop, atol=1.01)
    assert_allclose(picture.grey(Pose(13.5, 24.5, 9, 13, np.pi / 2), 13, 9), np.rot90(crop), atol=2.01)


def test_grey_broadcast_to_three_channels_has_no_colour(random):
    grey = octets(random, 16, 16)
    picture = Picture.of(Frame(np.broadcast_to(grey[..., None], (16, 16, 3))))
    patch = picture.colours(picture.whole, 16, 16)
    assert_allclose(patch[0], 16 + 219 / 255 * grey, atol=1.5)
    assert_array_equal(patch[1:], 128)


@pytest.mark.parametrize("format", ["bgr", "rgb", "nv12", "grey"])
def test_a_view_is_i420_whatever_the_frame_was(format):
    frame, _, planes = random_frame(np.random.default_rng(6), format, "compact")
    pose = Pose(20.3, 14.6, 12.2, 9.1)
    view = Picture.of(frame).view(pose)
    assert_allclose(view[:64], reference.sample_grey(planes[0], *pose.scaled(2)[:4], 64, 64), atol=2.5)
    assert_allclose(view[64:].reshape(2, 32, 32), reference.sample_colour(planes[1:], *pose.scaled(2), 32, 32), atol=2)
    assert_array_equal(Picture.of_view(view).view(IN_VIEW), view)
