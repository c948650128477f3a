import contextlib
import os
import struct
import subprocess
import time
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from edge_tld.settings.camera import CameraSettings
from edge_tld.sources.base import CutShortError, SourceError
from edge_tld.sources.opening import open_recording, open_source
from edge_tld.sources.playback import PacedPlayback, frame_at
from edge_tld.sources.scene import Scene
from edge_tld.tracking.frame import Frame
from tests.programs import require
from tests.sources.reading import next_capture, opened, to_the_end, warnings

NOISE = np.random.default_rng(0).integers(0, 4, (48, 64, 3), np.uint8)


def write_video(path, codec, count=40, rate=25):
    """Frame i has the brightness 5 * i."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, (64, 48))
    for index in range(count):
        writer.write(NOISE + 5 * index)
    writer.release()
    return path


def write_images(folder, names):
    for index, name in enumerate(names):
        (folder / name).write_bytes(cv2.imencode(name[name.rindex(".") :], NOISE + 5 * index)[1])


def numbers(frames):
    pictures = [pixels if pixels.ndim == 3 else Frame.i420(pixels, (64, 48)).to_bgr() for _, pixels in frames]
    return [round((picture.mean() - 0.5) / 5) for picture in pictures]


def test_a_title_that_is_not_utf_8_does_not_matter(tmp_path):
    path = tmp_path / "a.mkv"
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 25, width=64, height=48)
        container.metadata["title"] = stream.metadata["title"] = "Vol Ete"
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(NOISE, "bgr24")), *stream.encode()])
    path.write_bytes(path.read_bytes().replace(b"Vol Ete", "Vol Été".encode("latin-1")))
    with opened(str(path)) as source:
        assert len(to_the_end(source)) == 1


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mp4v"), ("12:30 vol à 5%d.avi", "MJPG"), ("a.mkv", "FFV1")])
def test_a_video_gives_every_frame_with_its_position(tmp_path, monkeypatch, caplog, name, codec):
    write_video(tmp_path / f"plain{name[-4:]}", codec).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    with opened(name) as source:
        assert (source.live, source.frame_count, source.frame_rate) == (False, 40, 25)
        frames = to_the_end(source)
    assert numbers(frames) == list(range(40))
    assert [position for position, _ in frames] == pytest.approx(np.arange(40) / 25)
    assert not warnings(caplog)


def mux_video(path, muxer, sound_seconds=0):
    """40 frames at 25 a second, as GStreamer writes them."""
    require("gst-launch-1.0")
    pipeline = "videotestsrc num-buffers=40 pattern=snow ! video/x-raw,format=I420,width=64,height=48,framerate=25/1"
    pipeline += f" ! jpegenc ! {muxer} name=muxer ! filesink location={path.name}"
    if sound_seconds:
        pipeline += f" audiotestsrc num-buffers={sound_seconds} samplesperbuffer=8000 ! audio/x-raw,rate=8000 ! muxer."
    subprocess.run(["gst-launch-1.0", "--quiet", *pipeline.split()], cwd=path.parent, check=True)
    return path


@pytest.mark.parametrize("kept", [0.4, 0.67, 0.9])
@pytest.mark.parametrize("muxer", ["avimux", "matroskamux", "qtmux faststart=true"])
@pytest.mark.slow
def test_a_truncated_video_gives_what_it_has_and_then_an_error(tmp_path, muxer, kept):
    path = mux_video(tmp_path / "cut", muxer)
    os.truncate(path, int(path.stat().st_size * kept))
    with opened(path) as source:
        for _ in range(int(40 * kept) - 2):
            next_capture(source)
        with pytest.raises(CutShortError, match=r"cut is cut short: it ends after \d+ frames"):
            to_the_end(source)


@pytest.mark.parametrize("muxer", ["avimux", "matroskamux", "matroskamux streamable=true", "qtmux"])
@pytest.mark.parametrize("trailer", [b"", b"a camera's own notes, after the video"])
@pytest.mark.slow
def test_a_whole_video_is_no_error_though_its_sound_inflates_the_frame_count(tmp_path, muxer, trailer):
    path = mux_video(tmp_path / "whole", muxer, sound_seconds=4)
    path.write_bytes(path.read_bytes() + trailer)
    with opened(path) as source:
        assert len(to_the_end(source)) == 40


def test_a_video_that_lost_only_its_index_is_no_error(tmp_path):
    path = write_video(tmp_path / "cut.avi", "MJPG")
    os.truncate(path, path.read_bytes().rindex(b"idx1"))
    with opened(path) as source:
        assert numbers(to_the_end(source)) == list(range(40))


def write_h264(path, times=None, rotation=0, options=None):
    """A bar that moves right by a pixel a frame. `times` are in milliseconds."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 30, {"g": "20", "crf": "12", "threads": "1", **(options or {})})
        stream.codec_context.width, stream.codec_context.height = 128, 48
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index, pts in enumerate(range(100) if times is None else times):
            picture = np.zeros((48, 128, 3), np.uint8)
            picture[:16, index : index + 8] = (60, 160, 255)
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts = pts
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    if rotation:  # the track's matrix, as a phone writes it
        cos, sin = (round(turn(np.radians(rotation))) << 16 for turn in (np.cos, np.sin))
        data = path.read_bytes()
        at = data.index(b"tkhd") + 44
        path.write_bytes(data[:at] + struct.pack(">5i", cos, sin, 0, -sin, cos) + data[at + 20 :])
    return path


def bar_at(frame):
    return int((frame.array[8] > 90).argmax())


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phones_video_is_turned_upright(tmp_path, degrees):
    with (
        opened(write_h264(tmp_path / "a.mp4")) as plain,
        opened(write_h264(tmp_path / "b.mp4", rotation=degrees)) as turned,
    ):
        clockwise = np.rot90(next_capture(plain).frame.to_bgr(), -degrees // 90)
        np.testing.assert_array_equal(next_capture(turned).frame.to_bgr(), clockwise)


@pytest.mark.parametrize("pixel_format", ["yuvj420p", "yuvj422p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize(("realtime", "format"), [(False, "bgr"), (True, "i420")])
def test_other_kinds_of_yuv_keep_their_colours(tmp_path, pixel_format, realtime, format):
    picture = np.full((48, 64, 3), (20, 160, 240), np.uint8)
    with av.open(str(tmp_path / "a.mkv"), "w") as output:
        stream = output.add_stream("mjpeg" if "j" in pixel_format else "ffv1", 30)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 64, 48, pixel_format
        output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")) + stream.encode())
    with opened(tmp_path / "a.mkv", realtime) as source:
        frame = next_capture(source).frame
    assert (frame.format, cv2.absdiff(frame.to_bgr(), picture).max() <= 4) == (format, True)


def test_a_video_of_varying_rate_keeps_its_own_timestamps(tmp_path):
    times = np.cumsum(np.random.default_rng(0).integers(10, 90, 40)).tolist()
    with opened(write_h264(tmp_path / "a.mkv", times)) as source:
        assert [time for time, _ in to_the_end(source)] == pytest.approx((np.array(times) - times[0]) / 1000)


def test_raw_h264_plays_at_its_own_rate_or_the_given_one_and_other_videos_at_their_own(tmp_path):
    raw, timed = write_h264(tmp_path / "a.h264"), write_h264(tmp_path / "a.mp4")
    for path, settings, rate in [(raw, {}, 30), (raw, {"frame_rate": 50}, 50), (timed, {"frame_rate": 50}, 30)]:
        with opened(path, **settings) as source:
            assert [time for time, _ in to_the_end(source)] == pytest.approx(np.arange(100) / rate)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "h264", "flv"])
def test_seeking_gives_the_frame_that_playing_from_the_start_gives(tmp_path, suffix):
    path = write_h264(tmp_path / f"a.{suffix}")
    with opened(path) as source:
        times = [time for time, _ in to_the_end(source)]
    assert times == pytest.approx(np.arange(100) / 30, abs=1e-3)
    with contextlib.closing(open_recording(str(path), CameraSettings())) as recording:
        assert recording.duration == pytest.approx(100 / 30, abs=2e-3)
        for index in [99, 0, 50, 50, 51, *np.random.default_rng(0).integers(100, size=20)]:
            capture = frame_at(recording, round(times[index], 3))
            assert (capture.time, bar_at(capture.frame)) == (pytest.approx(times[index]), index)
        assert bar_at(frame_at(recording, 1000).frame) == 99


def test_a_recording_starts_at_the_given_time_and_keeps_its_own(tmp_path):
    write_images(tmp_path, [f"{index}.png" for index in range(40)])
    for name in (tmp_path, write_video(tmp_path / "a.mp4", "mp4v", rate=30)):
        with contextlib.closing(open_source(str(name), CameraSettings(), start=0.99)) as source:
            frames = to_the_end(source)
        assert (numbers(frames), frames[0][0]) == (list(range(30, 40)), pytest.approx(1))
        with pytest.raises(SourceError, match=r"cannot start at 5 s: .* is 1.33 s long"):
            open_source(str(name), CameraSettings(), start=5)
    with pytest.raises(SourceError, match="only a video file or a folder"):
        open_source("demo", CameraSettings(), start=1)


def test_a_damaged_frame_does_not_end_a_video(tmp_path, caplog):
    path = write_video(tmp_path / "damaged.avi", "MJPG")
    parts = path.read_bytes().split(b"\xff\xd8\xff")
    length = parts[11].index(b"\xff\xd9")
    parts[11] = bytes(length) + parts[11][length:]
    path.write_bytes(b"\xff\xd8\xff".join(parts))
    with opened(path) as source:
        frames = to_the_end(source)
    assert numbers(frames) == [*range(10), *range(11, 40)]
    assert source.dropped == 1
    assert "skipped damaged video" in warnings(caplog)[0]


def test_an_mp4_without_its_index_is_refused_by_name(tmp_path):
    path = write_video(tmp_path / "cut.mp4", "mp4v")
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(SourceError, match=r"cut\.mp4.*cut short"):
        opened(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing.mp4", "no such file"), ("empty.mp4", "not a video"), (".", "holds no images"), ("~nobody-x", "no such")],
)
def test_what_cannot_be_played_is_refused(tmp_path, monkeypatch, name, message):
    (tmp_path / "empty.mp4").touch()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SourceError, match=message):
        opened(name)


def test_16_bit_video_keeps_its_depth(tmp_path):
    picture = 30_000 + NOISE[..., 0].astype(np.uint16)
    options = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    path = str(tmp_path / "thermal.mkv")
    writer = cv2.VideoWriter(path, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"FFV1"), 9, (64, 48), options)
    writer.write(picture)
    writer.release()
    with opened(path) as source:
        np.testing.assert_array_equal(next_capture(source).frame.array, picture)


def test_images_come_in_the_order_of_their_numbers(tmp_path):
    write_images(
        tmp_path, ["img1.png", "IMG2.JPG", "img9.bmp", "img10.tiff", "img011.jpeg", "img100.webp", "img101.ppm"]
    )
    (tmp_path / "groundtruth.txt").write_text("1,2,3,4")
    (tmp_path / "._img1.png").write_text("left by macOS")
    with opened(tmp_path) as source:
        assert source.frame_count == 7
        assert numbers(to_the_end(source)) == list(range(7))


@pytest.mark.parametrize(
    "names",
    [
        ["0.jpg", "0.05.jpg", "0.1.jpg", "0.15.jpg", "1.jpg", "9.5.jpg", "10.25.jpg"],
        ["t_0,05s.png", "t_0,1s.png", "t_0,15s.png"],
        ["1.1.png", "1.2.png", "1.10.png", "2.1.png"],
        ["12.30.9.png", "12.30.10.png", "12.31.1.png"],
        ["f_1_a7c.png", "f_2_91b.png", "f_10_cc3d4.png"],
        ["a.png", "b.png", "c1.png"],
    ],
)
def test_names_sort_by_the_value_of_their_numbers(tmp_path, names):
    write_images(tmp_path, names)
    with opened(tmp_path) as source:
        assert numbers(to_the_end(source)) == list(range(len(names)))


@pytest.mark.parametrize("stray", ["cover.jpg", "Folder.jpg", "cover2.jpg", "frame1 (1).png", "frame1 - Copy.png"])
def test_a_stray_picture_among_numbered_frames_is_left_out_by_name(tmp_path, caplog, stray):
    write_images(tmp_path, ["frame1.png", "frame2.png", "frame3.png", stray])
    with opened(tmp_path) as source:
        assert numbers(to_the_end(source)) == [0, 1, 2]
    assert [stray in line for line in warnings(caplog)] == [True]


@pytest.mark.parametrize("names", [["l1.png", "l2.png", "r1.png", "r2.png"], ["1.jpg", "1.png", "2.jpg", "2.png"]])
def test_two_sets_of_frames_in_one_folder_are_refused(tmp_path, names):
    write_images(tmp_path, names)
    with pytest.raises(SourceError, match="keep one set of frames"):
        opened(tmp_path)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".webp", ".ppm"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.8])
def test_an_unreadable_image_is_skipped_by_name_and_keeps_its_place_in_time(tmp_path, caplog, suffix, kept):
    write_images(tmp_path, ["0.png", f"1{suffix}", "2.png"])
    damaged = tmp_path / f"1{suffix}"
    os.truncate(damaged, int(damaged.stat().st_size * kept))
    with opened(tmp_path) as source:
        frames = to_the_end(source)
    assert (numbers(frames), frames[1][0], source.dropped) == ([0, 2], 2 / 30, 1)
    assert [str(damaged) in line for line in warnings(caplog)] == [True]


def test_an_unreadable_first_image_is_an_error_because_the_box_belongs_to_it(tmp_path):
    write_images(tmp_path, ["0.png", "1.png"])
    (tmp_path / "0.png").write_text("not a picture")
    with opened(tmp_path) as source, pytest.raises(SourceError, match=r"first image.*0\.png"):
        source.read(1)


@pytest.mark.parametrize(("name", "channels"), [("0.png", 1), ("0.png", 3), ("0.tif", 1), ("0.pgm", 1)])
def test_16_bit_images_keep_their_depth(tmp_path, name, channels):
    picture = 30_000 + NOISE[..., 0].astype(np.uint16)
    cv2.imwrite(str(tmp_path / name), np.dstack([picture] * channels))
    with opened(tmp_path) as source:
        frame = next_capture(source).frame
    assert frame.format == "grey"
    np.testing.assert_array_equal(frame.array, picture)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    (tmp_path / "0.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)))
    with opened(tmp_path) as source, pytest.raises(SourceError, match=r"30000x30000.*16 to 8192"):
        source.read(1)


def test_a_video_that_is_too_wide_is_refused(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "wide.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (8208, 16))
    writer.write(np.zeros((16, 8208, 3), np.uint8))
    writer.release()
    with pytest.raises(SourceError, match="8208x16"):
        opened(tmp_path / "wide.avi")


def test_realtime_starts_at_the_first_read_and_hands_no_frame_over_early(tmp_path):
    with opened(write_video(tmp_path / "a.avi", "MJPG", rate=100), realtime=True) as source:
        time.sleep(0.1)
        start = time.monotonic()
        frames = to_the_end(source)
    assert source.live
    assert numbers(frames)[0] == 0
    assert len(frames) + source.dropped == 40
    assert time.monotonic() - start >= frames[-1][0]


def test_the_demo_drops_the_frames_that_a_slow_reader_misses():
    with opened("demo", width=320, height=240) as source:
        first = next_capture(source)
        time.sleep(0.2)
        second = next_capture(source)
    index = 1 + source.dropped
    assert index >= 6
    assert second.time == second.captured == pytest.approx(first.time + index / 30)
    np.testing.assert_array_equal(second.frame.array, Scene((320, 240)).frame(index))


def test_a_video_that_decodes_slower_than_it_plays_still_gives_frames():
    class Slow:
        frame_count, frame_rate, position = None, 1000.0, 0.0

        def step(self):
            time.sleep(0.01)
            self.position += 0.001
            return self.position

        def decode(self):
            return Frame(NOISE)

    source = PacedPlayback(Slow())
    times = [next_capture(source).time for _ in range(3)]
    assert times[0] < times[1] < times[2]
