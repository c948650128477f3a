"""Network streams, through PyAV."""

from __future__ import annotations

import time
from collections.abc import Iterator

import av

from edge_tld.settings.camera import CameraSettings
from edge_tld.sources.base import Slot, SourceError
from edge_tld.sources.cameras.base import Shot, flip
from edge_tld.sources.decoding import ANY_METADATA, Unpacker, decode_packets, has_timestamps, stated_rate

_OPEN_SECONDS, _READ_SECONDS = 10.0, 3.0
_CATCH_UP_SECONDS = 0.3
_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000", "overrun_nonfatal": "1"}


class NetworkCamera:
    """FFmpeg's errors quote the URL, password and all, so only their cause is passed on."""

    def __init__(self, url: str, settings: CameraSettings) -> None:
        try:
            self._container = av.open(
                url, container_options=_OPTIONS, timeout=(_OPEN_SECONDS, _READ_SECONDS), **ANY_METADATA
            )
        except av.FFmpegError as error:
            cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
            raise SourceError(f"cannot open the stream ({cause}): check its address, password and network") from None
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise SourceError("the stream has no video that FFmpeg can decode")
        if url.startswith("http") and (stream.frames > 1 or (self._container.duration or 0) > av.time_base):
            raise SourceError("this is a recording, not a live stream: download it, and name the file")
        stream.codec_context.thread_count = 1  # each further thread holds a frame back
        self._settings = settings
        self._has_timestamps = has_timestamps(self._container)
        self._inter_coded = not stream.codec_context.codec.intra_only
        self.frame_rate = stated_rate(stream, self._has_timestamps)
        self._frames = decode_packets(self._packets(stream))
        self._unpacker = Unpacker("the picture", live=True)
        # Opening reads ahead to learn the format, and those frames are old by now.
        self._caught_up = time.monotonic() + _CATCH_UP_SECONDS

    def grab(self, slot: Slot) -> Shot | None:
        self._deadline = time.monotonic() + _OPEN_SECONDS
        try:
            decoded = next(self._frames)
        except (StopIteration, av.FFmpegError):
            raise SourceError("the video has stopped") from None
        arrival = time.monotonic()
        if decoded is None or arrival < self._caught_up:
            return None
        frame = self._unpacker.unpack(decoded, slot)
        flip(frame, self._settings)
        return Shot(frame, arrival, decoded.time if self._has_timestamps else None, self._inter_coded)

    def close(self) -> None:
        self._container.close()

    def _packets(self, stream: av.VideoStream) -> Iterator[av.Packet]:
        """Ends if only sound keeps coming, or video that gives no picture, which no read timeout would notice."""
        for packet in self._container.demux():
            if time.monotonic() > self._deadline:
                return
            if packet.stream.index == stream.index:
                yield packet
