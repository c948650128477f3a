"""From a source's name to its frames. Each kind is imported only when it is named, to save memory."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from edge_tld.settings.camera import CameraSettings
from edge_tld.sources.base import Source, SourceError
from edge_tld.sources.cameras.jetson import JetsonOpener, is_jetson
from edge_tld.sources.cameras.pi import PiCamera
from edge_tld.sources.cameras.pipeline import CLOSE_SECONDS, PipelineCamera, user_pipeline
from edge_tld.sources.live import LiveSource
from edge_tld.sources.names import device_path, is_recording, tidied, without_secrets
from edge_tld.sources.playback import PacedPlayback, Playback, Recording


def open_source(name: str, camera: CameraSettings, realtime: bool = False, start: float = 0.0) -> Source:
    """Raises SourceError for a file that cannot be played. A camera that is not there yet is waited for.

    A recording begins with its first frame at or after `start` seconds.
    """
    name = tidied(name)
    if is_recording(name):
        recording = open_recording(name, camera, realtime)
        if start:
            _start_at(recording, start, name)
        return PacedPlayback(recording) if realtime else Playback(recording)
    if start:
        raise SourceError(f"only a video file or a folder can start at a given time, and not {without_secrets(name)}")
    if name == "demo":
        from edge_tld.sources.scene import Scene, SceneRecording

        return PacedPlayback(SceneRecording(Scene(camera.size)), camera_time=True)
    return _open_camera(name, camera)


def open_recording(name: str, camera: CameraSettings, realtime: bool = False) -> Recording:
    name = tidied(name).removeprefix("file://")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
    try:
        if not name or not path.exists():
            raise SourceError(
                f"no such file or folder: {without_secrets(name)!r}. A source is csi, demo, a device such as "
                "/dev/video0, a video file, a folder of images, a stream's URL or gst:PIPELINE"
            )
        if path.is_dir():
            from edge_tld.sources.image_folder import ImageFolder

            return ImageFolder(path, camera.given_frame_rate)
        from edge_tld.sources.video_file import VideoFile

        return VideoFile(path, camera.given_frame_rate, live=realtime)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error


def _start_at(recording: Recording, start: float, name: str) -> None:
    if not 0 <= start < float("inf"):
        raise SourceError(f"cannot start at {start:g} s: give a time in the recording, from 0")
    recording.seek(start)
    try:
        recording.seek(recording.step())
    except EOFError:
        raise SourceError(f"cannot start at {start:g} s: {name} is {recording.duration:.2f} s long") from None


def _open_camera(name: str, camera: CameraSettings) -> LiveSource:
    live = partial(LiveSource, delay=camera.delay_ms / 1000)
    if name == "csi":
        if is_jetson():
            source = live(name, JetsonOpener(camera), close_seconds=CLOSE_SECONDS)
        else:
            source = live(name, partial(PiCamera, camera))
        source.start()  # libcamera holds the GIL as it loads, which is best done before reports and the watchdog begin
        return source
    if name.startswith("gst:"):
        words = user_pipeline(name.removeprefix("gst:"))
        return live("the GStreamer pipeline", partial(PipelineCamera, words, camera), close_seconds=CLOSE_SECONDS)
    if (device := device_path(name)) is not None:
        from edge_tld.sources.cameras.usb import UsbCamera

        return live(str(device), partial(UsbCamera, device, camera))
    from edge_tld.sources.cameras.network import NetworkCamera

    return live(without_secrets(name), partial(NetworkCamera, name, camera))
