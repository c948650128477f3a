"""Opening a file or stream with the FFmpeg inside OpenCV."""

from __future__ import annotations

import os

import cv2


def quieten() -> None:
    """Sources report their own faults once; the libraries would add a line for every retry and damaged frame."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if "OPENCV_LOG_LEVEL" not in os.environ:
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # older OpenCV has it at the top


def open_video(address: str, options: dict[int, int]) -> cv2.VideoCapture:
    quieten()
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, [number for option in options.items() for number in option])


def frame_size(video: cv2.VideoCapture) -> tuple[int, int]:
    return int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
