"""A video file as a recording."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Iterator
from pathlib import Path

import av

from edge_tld.sources.base import CutShortError, Slot, SourceError, check_size
from edge_tld.sources.decoding import ANY_METADATA, Unpacker, decode_packets, has_timestamps, stated_rate
from edge_tld.sources.playback import TIME_SLACK, USUAL_FRAME_RATE
from edge_tld.tracking.frame import Frame

log = logging.getLogger(__name__)

_NEAR_SECONDS = 1.0  # so far ahead, decoding on is quicker than going back to a key frame
_MOST_THREADS = 4  # each holds frames of its own
_MISSING_FRAMES = 2.5  # a declared length is rounded, so a smaller shortfall proves nothing


class VideoFile:
    """`frame_rate` times a file that has no timestamps, such as raw H.264. `live` gives frames as a stream would."""

    _decoded: av.VideoFrame | None
    _position: float  # negative before the first frame
    _is_held: bool  # whether the next step is to the frame that `seek` has found

    def __init__(self, path: Path, frame_rate: float | None = None, live: bool = False) -> None:
        self._path = path
        self._unpacker, self._slot = Unpacker(path, live), Slot()
        self._open()
        stream = self._stream
        self._has_timestamps = has_timestamps(self._container)
        given_rate = None if self._has_timestamps else frame_rate
        self.frame_rate = given_rate or stated_rate(stream, self._has_timestamps) or USUAL_FRAME_RATE
        self.frame_count = (
            stream.frames or round((self._container.duration or 0) / av.time_base * self.frame_rate) or None
        )
        if self._container.format.name == "avi" and stream.codec_context.has_b_frames:
            self._has_timestamps = False  # AVI stamps frames in the order of decoding

    @functools.cached_property
    def duration(self) -> float:
        """Measured, because a container's own figure may be a guess, or the sound's."""
        with self._opened() as container:
            packets = (packet for packet in container.demux(video=self._video_index) if packet.size)
            if not self._has_timestamps:
                return sum(1 for _ in packets) / self.frame_rate
            last = max((packet.pts or 0 for packet in packets), default=0)
        return last * self._tick - self._start + 1 / self.frame_rate

    def step(self) -> float:
        if self._is_held:
            self._is_held = False
            return self._position
        try:
            decoded = next(self._frames)
            while decoded is None and self._position < 0:  # a stream that was joined between key frames
                decoded = next(self._frames)
        except StopIteration:
            self._check_complete()
            raise EOFError from None
        if decoded is None and self._decoded is not None:
            log.warning("%s: skipped damaged video after %.2f s", self._path, self._position)
        self._decoded, self._position = decoded, self._position_of(decoded)
        return self._position

    def decode(self) -> Frame | None:
        return None if self._decoded is None else self._unpacker.unpack(self._decoded, self._slot)

    def seek(self, seconds: float) -> None:
        wanted = seconds - TIME_SLACK
        self._is_held = False
        try:
            if wanted <= self._position or (self._has_timestamps and wanted > self._position + _NEAR_SECONDS):
                self._go_before(wanted)
            while self._position < max(wanted, 0):
                self.step()
        except (EOFError, CutShortError):
            return  # the next step raises it again
        self._is_held = True

    def close(self) -> None:
        self._container.close()

    def _opened(self) -> av.container.InputContainer:
        try:
            return av.open(f"file:{self._path}", **ANY_METADATA)  # or "12:30.mp4" names a protocol
        except (PermissionError, FileNotFoundError) as error:
            raise SourceError(f"cannot read {self._path}: {error.strerror}") from error
        except av.FFmpegError as error:
            cause = "it is not a video, or it was cut short before its index was saved"
            raise SourceError(f"cannot read {self._path}: {cause}") from error

    def _open(self) -> None:
        self._container = self._opened()
        videos, best = self._container.streams.video, self._container.streams.best("video")
        if not isinstance(best, av.VideoStream) or best.codec_context is None:
            raise SourceError(f"cannot read {self._path}: it is not a video, or FFmpeg does not know its codec")
        codec = best.codec_context
        if codec.width:
            check_size(self._path, codec.width, codec.height)
        codec.thread_type, codec.thread_count = "AUTO", min(len(os.sched_getaffinity(0)), _MOST_THREADS)
        self._stream, self._video_index = best, videos.index(best)
        self._tick = float(best.time_base or 0)
        self._start = (best.start_time or 0) * self._tick
        self._restart()

    def _restart(self) -> None:
        self._frames = decode_packets(self._packets())
        self._decoded, self._is_held = None, False
        self._position = self._last_stamp = -1.0
        self._origin = self._start
        self._packets_read, self._reached = 0, 0.0

    def _packets(self) -> Iterator[av.Packet]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    self._reached = max(self._reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream_index == self._stream.index:
                    self._packets_read += packet.size > 0
                    yield packet
        except av.FFmpegError as error:
            raise CutShortError(f"{self._path} cannot be read past {self._position:.2f} s: {error.strerror}") from error

    def _position_of(self, decoded: av.VideoFrame | None) -> float:
        counted = 0.0 if self._position < 0 else self._position + 1 / self.frame_rate
        if decoded is None or decoded.pts is None or not self._has_timestamps:
            return counted
        stamp = decoded.pts * self._tick
        if stamp < self._last_stamp - _NEAR_SECONDS:  # two recordings were joined
            self._origin = stamp - counted
        self._last_stamp = stamp
        return stamp - self._origin if stamp - self._origin > max(self._position, -TIME_SLACK) else counted

    def _go_before(self, wanted: float) -> None:
        """To a frame before this time, or to the start. MPEG-TS has no index, so a jump may land past a key frame."""
        lead = 0.0
        while self._has_timestamps and lead < wanted:
            try:
                self._container.seek(int((self._start + wanted - lead) / self._tick), stream=self._stream)
                self._restart()
                if self.step() < wanted:
                    return
            except (av.FFmpegError, EOFError, SourceError):
                pass
            lead = 2 * lead + _NEAR_SECONDS
        self.close()
        self._open()

    def _check_complete(self) -> None:
        if self._position < 0:
            raise SourceError(f"cannot read {self._path}: none of its frames can be decoded")
        if self._reached < self._declared_seconds() - _MISSING_FRAMES / self.frame_rate:
            frames = round(self._position * self.frame_rate) + (self._decoded is not None)
            raise CutShortError(f"{self._path} is cut short: it ends after {frames} frames")

    def _declared_seconds(self) -> float:
        """How long the file's header says that it is. 0 where it does not say, and FFmpeg can only guess."""
        stream, format = self._stream, self._container.format.name
        if self._packets_read < stream.frames:
            return (stream.frames if format == "avi" else stream.duration or 0) * self._tick
        if "matroska" in format and stream.duration is None:
            return (self._container.duration or 0) / av.time_base
        return 0.0
