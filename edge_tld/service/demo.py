"""`edge-tld demo`: the real loop on the generated scene, judged by what a UDP receiver gets."""

from __future__ import annotations

import contextlib
import json
import socket
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge_tld.commands import Select
from edge_tld.drawing import draw_report, scaled_bgr
from edge_tld.links.opening import open_links
from edge_tld.report import Report
from edge_tld.service.control.dispatcher import Dispatcher
from edge_tld.service.control.track_manager import TrackManager
from edge_tld.service.loop import Loop
from edge_tld.service.meter import Meter
from edge_tld.service.outputs import FrameSink
from edge_tld.service.video.render import RenderedVideo
from edge_tld.service.video.writer import VideoWriter
from edge_tld.service.warm_up import fill_cache
from edge_tld.settings.link_spec import parse_link
from edge_tld.settings.links import LinkSettings
from edge_tld.sources.playback import Playback
from edge_tld.sources.scene import Scene, SceneRecording
from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.frame import Frame

NAME = "edge-tld-demo"
ON_TARGET_OVERLAP = 0.5

Say = Callable[[str], None]


def run_demo(config: TrackerConfig, folder: Path, say: Say, animation: Path | None = None) -> None:
    """Replaces the picture and the video of an earlier demo. `animation` is a WebP file to write as well."""
    video_path, picture_path = folder / f"{NAME}.mp4", folder / f"{NAME}.jpg"
    folder.mkdir(parents=True, exist_ok=True)
    video_path.write_bytes(b"")
    fill_cache(config)

    from edge_tld.tracker import Tracker

    scene, meter = Scene(), Meter()
    source, sheet = Playback(SceneRecording(scene)), _ContactSheet(scene)
    with contextlib.ExitStack() as stack:
        receiver = stack.enter_context(contextlib.closing(_Receiver(say)))
        video = stack.enter_context(contextlib.closing(RenderedVideo(video_path, source)))
        (link,) = open_links([parse_link(receiver.link)], LinkSettings(), lambda _: None, live=False)
        stack.callback(link.close)
        say("A pickup drives through farmland, changes size, passes under trees, leaves the picture and returns.")
        say(f"Its box goes out over UDP. A receiver on {receiver.address} gets one report for each frame:\n")
        sinks: list[FrameSink] = [receiver, video, sheet]
        if animation is not None:
            sinks.append(stack.enter_context(contextlib.closing(_Animation(animation, scene.frame_rate))))
        first_box = scene.truth(0)
        assert first_box is not None
        dispatcher = Dispatcher(TrackManager(lambda: Tracker(config)), first=Select(first_box))
        loop = Loop(source, dispatcher, [link], sinks=sinks, meter=meter)
        loop.run(lambda: meter.frames == scene.length)

    picture_path.write_bytes(sheet.jpeg())
    if fault := video.health().fault:
        raise OSError(f"{video_path}: {fault}")
    reports = [report for report in receiver.reports if report["seq"] < scene.length]
    seconds = meter.tracker_seconds / meter.frames
    say(f"\nreports   {len(reports)} received for {meter.frames} frames of {scene.size[0]}x{scene.size[1]}")
    say(f"speed     {1 / seconds:.0f} frames a second on one core ({1000 * seconds:.2f} ms each, in the tracker)")
    say(f"accuracy  {_accuracy(reports, scene)}")
    say(f"look at   {picture_path} and {video_path}")


def _accuracy(reports: list[dict[str, Any]], scene: Scene) -> str:
    truths = [scene.truth(index) for index in range(scene.length)]
    boxes = {report["seq"]: Box(*report["box"]) for report in reports if report["box"]}
    overlaps = [boxes[index].overlap(truth) if index in boxes else 0.0 for index, truth in enumerate(truths) if truth]
    hidden = [index in boxes for index, truth in enumerate(truths) if truth is None]
    on_target = statistics.fmean(overlap >= ON_TARGET_OVERLAP for overlap in overlaps)
    return (
        f"on target in {on_target:.0%} of the {len(overlaps)} frames that show it "
        f"(mean overlap {statistics.fmean(overlaps):.2f}); a box in {sum(hidden)} of the {len(hidden)} that hide it"
    )


class _Receiver:
    """Stands where a flight controller would. Prints the first report whole, then each second and each change."""

    def __init__(self, say: Say) -> None:
        self.reports: list[dict[str, Any]] = []
        self._say = say
        self._shown = ("", 0)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self.link = f"udp://{self.address}?commands=off"

    def show(self, frame: Frame | None, report: Report) -> None:
        self._receive()

    def close(self) -> None:
        self._receive()
        self._socket.close()

    def _receive(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while True:
                datagram = self._socket.recv(2048)
                report = json.loads(datagram)
                if not self.reports:
                    self._say(f"{datagram.decode()}\n  time  state     confidence  box")
                moment = (report["state"], int(report["time"]))
                if moment != self._shown and report["state"] != "idle":
                    self._shown = moment
                    box = ", ".join(f"{value:.0f}" for value in report["box"] or ())
                    self._say(
                        f"{report['time']:5.1f}s  {report['state']:<9} {report['confidence']:<11.2f} {box}".rstrip()
                    )
                self.reports.append(report)


class _Animation:
    """The run as a moving picture that is small enough for the README."""

    _SIZE = (400, 300)
    _EVERY = 3  # frames

    def __init__(self, path: Path, frame_rate: float) -> None:
        self._writer = VideoWriter(
            path,
            self._SIZE,
            frame_rate / self._EVERY,
            codec="libwebp_anim",
            codec_options={"quality": "45"},
            file_options={"loop": "0"},
        )

    def show(self, frame: Frame | None, report: Report) -> None:
        if frame is not None and report.seq % self._EVERY == 0:
            picture = scaled_bgr(frame, self._SIZE)
            draw_report(picture, report)
            self._writer.write(Frame(picture), report.time)

    def close(self) -> None:
        self._writer.close()


class _ContactSheet:
    """Nine moments of the run in one picture."""

    _SIDE = 3
    _TILE = (400, 300)

    def __init__(self, scene: Scene) -> None:
        self._moments = np.linspace(0, scene.length - 1, self._SIDE**2).astype(int).tolist()
        self._tiles: list[np.ndarray] = []

    def show(self, frame: Frame | None, report: Report) -> None:
        if frame is not None and report.seq in self._moments:
            self._tiles.append(scaled_bgr(frame, self._TILE))
            draw_report(self._tiles[-1], report)

    def jpeg(self) -> bytes:
        tiles = [np.pad(tile, ((2, 2), (2, 2), (0, 0))) for tile in self._tiles]
        rows = [np.hstack(tiles[start : start + self._SIDE]) for start in range(0, len(tiles), self._SIDE)]
        return cv2.imencode(".jpg", np.vstack(rows))[1].tobytes()
