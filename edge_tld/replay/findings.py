"""Each loss and return of a replay, and how closely it followed the flight."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import cv2

from edge_tld.drawing import draw_report, scaled_bgr
from edge_tld.replay.flight import Flight
from edge_tld.replay.source import FlightSource
from edge_tld.report import Report, State
from edge_tld.settings.video import preview_size
from edge_tld.tracking.frame import Frame

MOST_ILLUSTRATED = 200  # losses; each adds some 100 kB to the page
_PICTURE_SIDE = 640
_FAITHFUL = 0.95  # the share of frames in which a replay has the flight's state

Ending = Literal["returned", "replaced", "dropped", "never returned"]


class Moment(NamedTuple):
    seconds: float  # from the flight's first frame
    state: State
    confidence: float
    flown: State | None  # the state that was reported in flight


@dataclass
class Loss:
    """A time without a box, for a target that had one."""

    target: int
    began: float
    ended: float
    reasons: list[str] = field(default_factory=list)
    ending: Ending = "never returned"
    pictures: list[bytes] = field(default_factory=list)  # JPEGs, of its first frame and of the return

    @property
    def seconds(self) -> float:
        return self.ended - self.began

    @property
    def outcome(self) -> str:
        return self.ending if self.ending == "never returned" else f"{self.ending} at {self.ended:.2f} s"

    def __str__(self) -> str:
        return f"lost at {self.began:.2f} s for {self.seconds:.2f} s ({', then '.join(self.reasons)}): {self.outcome}"


class LossLog:
    """Finds the losses in a run's reports. Times count from `start`."""

    def __init__(self, start: float, illustrated: bool) -> None:
        self.losses: list[Loss] = []
        self._start = start
        self._illustrated = illustrated
        self._open: Loss | None = None
        self._last: Report | None = None

    def add(self, frame: Frame, report: Report, after_no_video: bool) -> None:
        last, self._last = self._last, report
        if last is not None and last.state == "tracking":
            is_missed = report.target == last.target and report.state in ("coasting", "lost")
            if after_no_video or is_missed:
                began = max((last if after_no_video else report).time - self._start, 0.0)
                self._open = Loss(last.target, began, began)
                self.losses.append(self._open)
                self._illustrate(self._open, frame, report)
        if self._open is not None:
            self._extend(self._open, frame, report, after_no_video)

    def _extend(self, loss: Loss, frame: Frame, report: Report, after_no_video: bool) -> None:
        loss.ended, is_same_target = report.time - self._start, report.target == loss.target
        for reason in ("no-video" if after_no_video else None, report.reason if is_same_target else None):
            if reason is not None and reason not in loss.reasons:
                loss.reasons.append(reason)
        if is_same_target and report.state == "tracking":
            self._open, loss.ending = None, "returned"
            self._illustrate(loss, frame, report)
        elif report.state == "idle" or not is_same_target:
            self._open, loss.ending = None, "dropped" if report.state == "idle" else "replaced"

    def _illustrate(self, loss: Loss, frame: Frame, report: Report) -> None:
        if self._illustrated and len(self.losses) <= MOST_ILLUSTRATED:
            picture = scaled_bgr(frame, preview_size(frame.size, _PICTURE_SIDE))
            draw_report(picture, report)
            loss.pictures.append(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes())


class Findings:
    def __init__(self, flight: Flight, source: FlightSource, illustrated: bool) -> None:
        self.moments: list[Moment] = []
        self.start = flight.frames[0].time
        self._reports = flight.reports
        self._source = source
        self._replayed, self._flown = LossLog(self.start, illustrated), LossLog(self.start, illustrated)
        self._last_seq = flight.frames[0].seq

    @property
    def agreement(self) -> float:
        compared = [moment.state == moment.flown for moment in self.moments if moment.flown is not None]
        return sum(compared) / max(len(compared), 1)

    @property
    def losses(self) -> list[Loss]:
        return self._replayed.losses

    @property
    def flown_losses(self) -> list[Loss]:
        """The flight's own, if the replay took another course and so does not explain them."""
        return self._flown.losses if self.agreement < _FAITHFUL else []

    def show(self, frame: Frame | None, report: Report) -> None:
        if frame is None:
            return
        seq, flown = self._source.line.seq, self._reports.get(self._source.line.seq)
        between = (self._reports.get(earlier) for earlier in range(self._last_seq + 1, seq))
        after_no_video, self._last_seq = any(one and one.state == "no-video" for one in between), seq
        self._replayed.add(frame, report, after_no_video)
        if flown is not None:
            self._flown.add(frame, flown, after_no_video)
        seconds = report.time - self.start
        self.moments.append(Moment(seconds, report.state, report.confidence, flown.state if flown else None))

    def summary(self) -> list[str]:
        with_target = [moment.state == "tracking" for moment in self.moments if moment.state != "idle"]
        tracked = f"a box in {sum(with_target)} of the {len(with_target)} that have a target"
        count = {0: "no losses", 1: "1 loss"}.get(len(self.losses), f"{len(self.losses)} losses")
        return [
            f"{len(self.moments)} frames in {self.moments[-1].seconds:.1f} s, {tracked}; {count}",
            f"the state is the flight's in {self.agreement:.1%} of the frames",
        ]
