"""Writing video files with PyAV."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from edge_tld.tracking.frame import Frame

_PIXEL_FORMATS = {"bgr": "bgr24", "rgb": "rgb24", "grey": "gray", "i420": "yuv420p", "nv12": "nv12"}
_TICK = Fraction(1, 90_000)
_BT601, _LIMITED_RANGE = 6, 1  # FFmpeg's numbers


class Packer:
    """Turns frames into PyAV's, in one pixel format."""

    def __init__(self, pixel_format: str) -> None:
        self._pixel_format = pixel_format
        self._converter = VideoReformatter()

    def pack(self, frame: Frame) -> av.VideoFrame:
        if frame.array.dtype == np.uint16:
            return av.VideoFrame.from_ndarray(frame.array, "gray16le")
        format = _PIXEL_FORMATS[frame.format]
        packed = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(frame.array), format, frame.size[0])
        if format == self._pixel_format:
            return packed
        if format in ("gray", "bgr24", "rgb24") and self._pixel_format.startswith("yuv"):
            return self._converter.reformat(
                packed, format=self._pixel_format, src_color_range="JPEG", dst_color_range="MPEG"
            )
        return self._converter.reformat(packed, format=self._pixel_format)


class VideoWriter:
    """Frames of one size, each at its own time. Its methods raise OSError, or an FFmpegError."""

    def __init__(
        self,
        path: Path,
        size: tuple[int, int],
        frame_rate: float,
        *,
        codec: str = "libx264",
        pixel_format: str = "yuv420p",
        codec_options: Mapping[str, str],
        file_options: Mapping[str, str],
    ) -> None:
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._tick = 1 / rate if path.suffix.lower() == ".avi" else _TICK  # AVI has a slot for every tick
        self._container = av.open(f"file:{path}", "w", container_options=dict(file_options))
        stream = self._container.add_stream(codec, rate, dict(codec_options))
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        (context.width, context.height), context.pix_fmt = size, pixel_format
        stream.time_base = context.time_base = self._tick
        context.thread_type = "FRAME"
        if codec == "libx264":  # or a player guesses the colours from the size
            context.colorspace, context.color_range = _BT601, _LIMITED_RANGE
        self._stream, self._packer = stream, Packer(pixel_format)
        self._period = round(1 / rate / self._tick)
        self._start: float | None = None
        self._last_pts = -1

    def write(self, frame: Frame, time: float) -> None:
        self._start = time if self._start is None else self._start
        packed = self._packer.pack(frame)
        packed.pts = self._last_pts = max(round((time - self._start) / self._tick), self._last_pts + 1)
        packed.time_base = self._tick
        self._mux(packed)

    def close(self) -> None:
        with self._container:
            self._mux(None)

    def _mux(self, packed: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(packed):
            packet.duration = self._period  # or the last frame has none, and players leave it out
            self._container.mux(packet)
