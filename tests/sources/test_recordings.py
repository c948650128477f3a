import os
import struct
import subprocess
import time
import zlib

import cv2
import numpy as np
import pytest

from edge_tld.sources.base import CutShortError, SourceError
from edge_tld.sources.playback import PacedPlayback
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
    return [round(pixels.mean() / 5) for _, pixels in frames]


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


def test_a_cut_that_the_file_cannot_prove_is_a_warning(tmp_path, caplog):
    path = write_video(tmp_path / "cut.avi", "MJPG")
    path.write_bytes(b"RIFF\xff\xff\xff\xff" + path.read_bytes()[8 : path.stat().st_size * 2 // 3])
    with opened(path) as source:
        frames = to_the_end(source)
    assert 15 < len(frames) < 30
    assert numbers(frames[:-1]) == list(range(len(frames) - 1))
    assert warnings(caplog) == [
        f"{path} ends after {len(frames)} of the 40 frames that it declares: it may have been cut short"
    ]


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
    write_images(tmp_path, ["img1.png", "IMG2.JPG", "img9.bmp", "img10.tiff", "img011.jpeg", "img100.webp", "é.ppm"])
    (tmp_path / "groundtruth.txt").write_text("1,2,3,4")
    (tmp_path / "._img1.png").write_text("left by macOS")
    with opened(tmp_path) as source:
        assert source.frame_count == 7
        assert numbers(to_the_end(source)) == list(range(7))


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
