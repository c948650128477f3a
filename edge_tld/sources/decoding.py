"""Decoding files and streams with PyAV. Importing it costs 18 MB, so only a source that needs it does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edge_tld.sources.base import Slot, check_size
from edge_tld.tracking.frame import Frame

_NO_TIMESTAMPS = 0x80  # a flag of FFmpeg's formats
# PyAV 19 takes any bytes in a title, and has no such option. It does not run on JetPack's Python.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


def decode_packets(packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame | None]:
    """Frames in the order in which they are shown, with None for each that is damaged."""
    for packet in packets:
        try:
            yield from [None] if packet.is_corrupt else packet.decode()
        except av.FFmpegError:
            yield None


def has_timestamps(container: av.container.InputContainer) -> bool:
    """FFmpeg makes up 25 frames a second for a bare stream, and for pictures sent one after another."""
    is_bare = container.format.flags & _NO_TIMESTAMPS
    return not is_bare and not container.format.name.endswith("pipe")


def stated_rate(stream: av.VideoStream, is_timed: bool) -> float | None:
    rate = (stream.average_rate or stream.guessed_rate) if is_timed else stream.codec_context.framerate
    return float(rate) if rate and 0 < rate <= 1000 else None


class Unpacker:
    """Copies decoded frames out, upright. YUV420 and grey stay as they are, and anything else becomes BGR.

    For a `live` source every other YUV becomes YUV420 too, which spares the service 17 MB of OpenCV.
    """

    def __init__(self, name: object, live: bool) -> None:
        self._name = name
        self._live = live
        self._converter = VideoReformatter()

    def unpack(self, decoded: av.VideoFrame, slot: Slot) -> Frame:
        check_size(self._name, decoded.width, decoded.height)
        turns = round(decoded.rotation / 90) % 4
        width, height = (decoded.height, decoded.width) if turns % 2 else (decoded.width, decoded.height)
        is_full_range = decoded.format.name.startswith("yuvj") or decoded.color_range == ColorRange.JPEG
        is_plain = decoded.format.name == "yuv420p" and not is_full_range
        if (is_plain or (self._live and decoded.format.name.startswith("yuv"))) and width % 2 == height % 2 == 0:
            if not is_plain:
                levels = "JPEG" if is_full_range else "MPEG"
                decoded = self._converter.reformat(
                    decoded, format="yuv420p", src_color_range=levels, dst_color_range="MPEG"
                )
            array = slot.shaped((height * 3 // 2, width))
            chroma = array[height:].reshape(2, height // 2, width // 2)
            for plane, destination in zip(decoded.planes, (array[:height], *chroma), strict=True):
                rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
                _turn(rows[:, : plane.width], turns, destination)
            return Frame.i420(array, (width, height))
        format = "bgr24"
        if decoded.format.name.startswith("gray"):  # thermal contrast lies in the bits that BGR would drop
            format = "gray" if decoded.format.name == "gray" else "gray16le"
        pixels = self._converter.reformat(decoded, format=format).to_ndarray()
        _turn(pixels, turns, slot.shaped((height, width, *pixels.shape[2:]), pixels.dtype))
        return Frame(slot.array)


def _turn(pixels: np.ndarray, turns: int, destination: np.ndarray) -> None:
    """By quarter turns anticlockwise."""
    if turns == 0:
        np.copyto(destination, pixels)
        return
    import cv2

    cv2.rotate(
        pixels, (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[turns - 1], destination
    )
