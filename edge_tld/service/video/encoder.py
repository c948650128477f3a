"""The GStreamer child that turns pictures into H.264, for the stream or a flight's file."""

from __future__ import annotations

import contextlib
import os
import select
import threading
import time

import numpy as np

from edge_tld.gstreamer import Pipeline
from edge_tld.settings.video import VideoSettings

# One key frame a second and no B-frames, so that a receiver joins quickly and shows each picture as it comes.
ENCODERS = {
    "x264": "x264enc tune=zerolatency speed-preset=ultrafast threads=1 bitrate={kbps} key-int-max={fps}",
    "pi": "v4l2h264enc extra-controls=controls,repeat_sequence_header=1,video_bitrate={bps},h264_i_frame_period={fps}"
    " ! capsfilter caps=video/x-h264,level=(string)4",
    "jetson": "nvvidconv ! nvv4l2h264enc insert-sps-pps=true bitrate={bps} idrinterval={fps}",
}
STALL_SECONDS = 5.0
START_SECONDS = 30.0  # GStreamer's first run scans its plugins
_FINISH_SECONDS = 2.0
_POLL_MS = 100
_COMPLAINT_SECONDS = 2.0
_SEND_FAILURE = "reason: Error sending message: "


def encoder_words(encoder: str, size: tuple[int, int], fps: int, kbps: int) -> list[str]:
    """The start of a pipeline, from I420 on standard input to H.264."""
    return (
        "fdsrc blocksize=65536"
        f" ! rawvideoparse format=i420 width={size[0]} height={size[1]} framerate={fps}/1 colorimetry=bt601"
        f" ! {ENCODERS[encoder].format(kbps=kbps, bps=1000 * kbps, fps=fps)}"
    ).split()


def pipeline_words(settings: VideoSettings, size: tuple[int, int]) -> list[str]:
    sink = f"udpsink host={settings.host} port={settings.port} sync=false async=false"
    words = encoder_words(settings.encoder, size, settings.fps, settings.bitrate_kbps)
    return words + f"! rtph264pay config-interval=-1 pt=96 ! {sink}".split()


class Encoder:
    """A child that takes pictures of one size through a pipe."""

    def __init__(self, words: list[str]) -> None:
        self._started_by = time.monotonic() + START_SECONDS
        self.written = 0
        self._complaint, self._complained_at = "", -_COMPLAINT_SECONDS
        self._pipeline = Pipeline(words, fed=True, on_line=self._note_send_failure)
        assert self._pipeline.stdin is not None
        self._writer = self._pipeline.stdin.fileno()
        os.set_blocking(self._writer, False)

    @property
    def send_failure(self) -> str | None:
        """Why packets are not leaving, such as a network that is down. The child keeps trying."""
        return self._complaint if time.monotonic() < self._complained_at + _COMPLAINT_SECONDS else None

    def write(self, i420: np.ndarray, closing: threading.Event) -> None:
        deadline = max(time.monotonic() + STALL_SECONDS, self._started_by)
        unwritten = i420.reshape(-1).data
        room = select.poll()
        room.register(self._writer, select.POLLOUT)
        while unwritten and not closing.is_set():
            if time.monotonic() > deadline:
                raise TimeoutError("the encoder has stalled")
            room.poll(_POLL_MS)
            try:
                with contextlib.suppress(BlockingIOError):
                    unwritten = unwritten[os.write(self._writer, unwritten) :]
            except BrokenPipeError:
                raise OSError(self._pipeline.stop()) from None
        self.written += 1

    def finish(self) -> None:
        """Lets the child encode what it still holds."""
        assert self._pipeline.stdin is not None
        self._pipeline.stdin.close()
        self._pipeline.wait(_FINISH_SECONDS)

    def close(self) -> None:
        self._pipeline.stop()

    def _note_send_failure(self, line: str) -> None:
        if reason := line.partition(_SEND_FAILURE)[2]:
            self._complaint, self._complained_at = reason, time.monotonic()
