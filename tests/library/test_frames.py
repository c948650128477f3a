import gc
import re
import weakref

import cv2
import numpy as np
import pytest
from numba.core import event
from numpy.testing import assert_array_equal

from edge_tld import Frame, Tracker
from edge_tld.tracking.frame import MAX_SIDE, MIN_SIDE
from tests.kernels.arrays import LAYOUTS
from tests.library import footage
from tests.library.footage import FORMATS, START, as_grey, clip, eventful_clip, on_target, path, picture, track

BLANK = np.zeros((240, 320, 3), np.uint8)
REFUSED = {
    "none": (None, "is None"),
    "list": ([[0] * 20] * 20, "must be a NumPy array"),
    "empty": (np.empty((0, 0, 3), np.uint8), "empty"),
    "flat bytes": (BLANK.ravel(), "shape"),
    "two channels": (BLANK[..., :2], "shape"),
    "channels first": (BLANK.transpose(2, 0, 1), "shape"),
    "batch": (BLANK[None], "shape"),
    "tiny": (BLANK[: MIN_SIDE - 1], f"{MIN_SIDE} to {MAX_SIDE} pixels"),
    "vast": (np.broadcast_to(np.uint8(0), (10**5, 10**5)), f"{MIN_SIDE} to {MAX_SIDE} pixels"),
    "float": (BLANK.astype(np.float32), "float32.*convert"),
    "16-bit colour": (BLANK.astype(np.uint16), "uint16.*convert"),
}


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_tracks(config, format):
    results = track(Tracker(config), map(FORMATS[format], clip(30)))
    assert all(map(on_target, results, path(30)))


@pytest.mark.parametrize("alike", [("bgr", "bgra", "rgb", "rgba"), ("i420", "nv12")], ids="=".join)
def test_the_same_pixels_in_another_order_give_the_same_boxes(any_config, alike):
    first, *others = (track(Tracker(any_config), map(FORMATS[format], clip(5))) for format in alike)
    assert others == [first] * len(others)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("format", ["bgr", "i420", "nv12", "grey", "thermal"])
def test_the_layout_in_memory_changes_nothing(format, layout):
    frames = [FORMATS[format](frame) for frame in clip(5)]
    arranged = [Frame(LAYOUTS[layout](frame.array), frame.format, frame.size) for frame in frames]
    assert track(Tracker(), arranged) == track(Tracker(), frames)
    for frame, original in zip(arranged, frames, strict=True):
        assert_array_equal(frame.array, original.array)
        assert_array_equal(frame.to_bgr(), original.to_bgr())


@pytest.mark.slow
def test_one_buffer_overwritten_for_each_frame(any_config):
    frames, buffer = eventful_clip(), LAYOUTS["padded"](BLANK)

    def overwritten():
        for frame in frames:
            buffer[:] = frame
            yield buffer
            assert_array_equal(buffer, frame)

    assert track(Tracker(any_config), overwritten()) == track(Tracker(any_config), frames)


@pytest.mark.parametrize("convert", [as_grey, footage.as_thermal])
def test_grey_may_have_a_channel_axis(any_config, convert):
    frames = [convert(frame) for frame in clip(4)]
    assert track(Tracker(any_config), [frame[..., None] for frame in frames]) == track(Tracker(any_config), frames)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("kind", [np.matrix, np.ma.masked_array])
def test_subclasses_of_array_are_frames(kind):
    frames = [as_grey(frame) for frame in clip(3)]
    assert track(Tracker(), map(kind, frames)) == track(Tracker(), frames)


def test_a_frame_whose_columns_lie_gigabytes_apart(tmp_path):
    """As in a long video that MATLAB saved, mapped from disk."""
    video = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=(320, 40_000, 240)).transpose(1, 2, 0)
    box = START.moved(170, 0)
    video[0] = grey = as_grey(picture(box))
    try:
        assert track(Tracker(), [video[0]] * 2, box) == track(Tracker(), [grey] * 2, box)
    finally:
        (tmp_path / "sparse").unlink()


@pytest.mark.slow
def test_no_frame_is_kept(any_config):
    tracker, frames = Tracker(any_config), clip(3)
    track(tracker, frames)
    references = [weakref.ref(frame) for frame in frames]
    del frames
    gc.collect()
    assert [reference() is None for reference in references] == [True] * 3


@pytest.mark.slow
def test_nothing_compiles_once_a_tracker_exists(any_config, tmp_path):
    tracker = Tracker(any_config)
    with event.install_recorder("numba:compiler_lock") as compiling:
        for convert, arrange in zip(FORMATS.values(), LAYOUTS.values(), strict=True):
            frames = [convert(frame) for frame in (picture(START), picture(START), picture())]
            track(tracker, [Frame(arrange(frame.array), frame.format, frame.size) for frame in frames])
        track(tracker, eventful_clip())
        tracker.save(tmp_path / "target.npz")
        Tracker.load(tmp_path / "target.npz").update(picture(START))
    assert not compiling.buffer


@pytest.mark.parametrize(("frame", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_frame_is_refused_by_name(frame, cause):
    with pytest.raises(ValueError, match=cause):
        Tracker().init(frame, START)


def test_a_running_track_goes_on_after_refused_frames(any_config):
    tracker, frames = Tracker(any_config), clip(6)
    results = track(tracker, frames[:3])
    for frame, cause in REFUSED.values():
        with pytest.raises(ValueError, match=cause):
            tracker.update(frame, timestamp=99)
    assert [*results, *map(tracker.update, frames[3:])] == track(Tracker(any_config), frames)


@pytest.mark.parametrize("dtype", ["float16", "float64", "int16", "int64", "uint32", "bool", ">u2"])
def test_the_advice_on_converting_works(dtype):
    frame = (as_grey(picture(START)) > 110).astype(dtype)
    with pytest.raises(ValueError, match="convert it with") as refusal:
        Frame(frame)
    converted = eval(re.search("cv2.*", str(refusal.value))[0], {"cv2": cv2, "frame": frame})
    assert_array_equal(Frame(converted).array, 255 * frame.astype(int))


@pytest.mark.parametrize(
    ("shape", "format", "size", "cause"),
    [
        ((360, 320), "i420", None, "needs size"),
        ((360, 320), "i420", 320, "needs size"),
        ((360, 320), "nv12", (319, 240), "both even"),
        ((240, 320), "i420", (320, 240), r"\(360, stride\)"),
        ((360, 300), "nv12", (320, 240), "320 or more"),
        ((360, 321), "i420", (320, 240), "even stride"),
        ((360, 320, 3), "nv12", (320, 240), "shape"),
        ((240, 320, 3), "BGR", None, "unknown pixel format 'BGR'"),
        ((240, 320, 3), "grey", None, "one channel"),
    ],
)
def test_a_format_that_does_not_fit_the_array_is_refused(shape, format, size, cause):
    with pytest.raises(ValueError, match=cause):
        Frame(np.zeros(shape, np.uint8), format, size)


@pytest.mark.parametrize("format", ["bgr", "bgra", "rgb", "rgba", "i420", "nv12", "grey"])
def test_to_bgr_gives_a_new_copy_of_the_picture(format):
    original = picture(START)
    frame = FORMATS[format](original)
    expected = as_grey(original)[..., None].repeat(3, 2) if format == "grey" else original
    bgr = frame.to_bgr()
    assert (bgr.shape, bgr.dtype, bgr.flags.c_contiguous) == (original.shape, np.uint8, True)
    assert not np.shares_memory(bgr, frame.array)
    assert cv2.absdiff(bgr, expected).mean() <= (4 if format in ("i420", "nv12") else 0)


@pytest.mark.parametrize("format", ["i420", "nv12"])
def test_to_bgr_drops_the_padding_of_rows(format):
    padded = FORMATS[format](picture(START)[:238])
    assert_array_equal(Frame(padded.array, format, (300, 238)).to_bgr(), padded.to_bgr()[:, :300])


def test_the_largest_frame_is_tracked_in_no_more_memory(config):
    vast, small, corner = np.zeros((MAX_SIDE, MAX_SIDE), np.uint8), Tracker(config), START.moved(7872, 7952)
    tracker, frames = Tracker(config), [as_grey(frame) for frame in clip(5)]

    def in_the_far_corner():
        for frame in frames:
            vast[-240:, -320:] = frame
            yield vast

    assert on_target(track(tracker, in_the_far_corner(), corner)[-1], corner.moved(8, 4))
    track(small, frames)
    assert tracker.nbytes == pytest.approx(small.nbytes, rel=0.01)
