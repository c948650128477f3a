"""The papers' block diagram: predict, follow, test, search, detect, integrate, learn."""

from __future__ import annotations

import importlib
from collections.abc import Callable

import numpy as np

from edge_tld.tracking.box import Box, Pose
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.features.graphics import FixedGraphics
from edge_tld.tracking.features.picture import IN_VIEW, Picture
from edge_tld.tracking.features.tone import Levels, Relighting
from edge_tld.tracking.follow.exposure import ExposureWatch
from edge_tld.tracking.follow.motion import Motion
from edge_tld.tracking.follow.repeats import Repeats
from edge_tld.tracking.footprint import footprint
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.inputs import (
    BoxLike,
    checked_box,
    checked_motion,
    checked_timestamp,
    green_misses,
    interval,
    require_detail,
)
from edge_tld.tracking.parts import Parts, Prediction, Verdict
from edge_tld.tracking.result import Result
from edge_tld.tracking.snapshot import Snapshot


class TrackerCore:
    """Follows one target. Bad input raises `ValueError` and leaves it as it was."""

    _parts: Parts
    _motion: Motion
    _levels: Levels
    _exposure: ExposureWatch
    _relighting: Relighting
    _repeats: Repeats
    _graphics: FixedGraphics
    _first_box: Box
    _mixed: bool  # the brightness of BGR is read from all three primaries, and not from green alone
    _inherited: dict[str, np.ndarray]

    def __init__(self, config: TrackerConfig | None = None) -> None:
        self.config = config or TrackerConfig()
        # Importing a preset's module compiles the kernels that it needs, and no others.
        module = "edge" if self.config.name in ("edge", "lean") else f"papers.{self.config.name.replace('-', '_')}"
        self._assemble = importlib.import_module(f"edge_tld.tracking.{module}").assemble
        self._timestamp: float | None = None
        self._frame_size: tuple[int, int] | None = None  # None until there is a target

    def init(self, frame: Frame | np.ndarray, box: BoxLike, timestamp: float | None = None) -> Result:
        """Start on the target in `box` (x, y, w, h), forgetting any other."""
        frame, timestamp, levels = Frame.of(frame), checked_timestamp(timestamp), Levels()
        box = checked_box(box, frame.size)
        pose = Pose.of(box)
        require_detail(levels.picture(frame, pose, mixed=True), box)
        self._build(box, box, frame.size)
        self._levels, self._timestamp, self._mixed = levels, timestamp, green_misses(frame, pose)
        picture = levels.picture(frame, pose, self._mixed)
        self._parts.follower.start(picture, pose)
        self._parts.experts.start(picture, pose)
        self._motion.start(picture)
        self._exposure.step(picture, 0.0)
        return Result("tracking", box, None, 1.0)

    def update(
        self, frame: Frame | np.ndarray, timestamp: float | None = None, camera_motion: np.ndarray | None = None
    ) -> Result:
        """Find the target in the next frame. `timestamp` is in seconds; without one, frames are 1/30 s apart.

        `camera_motion`, a 2 by 3 or 3 by 3 matrix, takes a still scene's pixels from the last frame to this one.
        """
        self._require_target("update")
        parts, motion = self._parts, self._motion
        told = None if camera_motion is None else checked_motion(camera_motion, motion.pose)
        picture, seconds = self._admit(Frame.of(frame), checked_timestamp(timestamp))
        if standing := self._repeats.standing_result(picture, seconds):
            return standing

        prediction = motion.predict(picture, seconds + self._repeats.seconds, told)
        followed = parts.follower.follow(picture, prediction)
        if prediction.recoloured and followed and followed.pose.overlap(prediction.pose) > 0.5:
            self._relearn(picture, followed.pose)
        assessment = parts.integrator.assess(picture, followed, prediction)
        detections = parts.detector.detect(picture, parts.search.tiles(picture, assessment, prediction))
        verdict = parts.integrator.integrate(picture, assessment, detections, prediction)

        parts.follower.update(picture, verdict, prediction.seconds)
        parts.experts.teach(picture, verdict, detections, prediction.seconds)
        motion.correct(picture, verdict)
        return self._conclude(picture, verdict, prediction)

    def correct(self, frame: Frame | np.ndarray, box: BoxLike, timestamp: float | None = None) -> Result:
        """The target is in `box`: move the track there, and keep what was learnt. It stands in for `update`."""
        self._require_target("correct")
        frame, timestamp = Frame.of(frame), checked_timestamp(timestamp)
        box = checked_box(box, frame.size)
        require_detail(Levels().picture(frame, Pose.of(box), mixed=True), box)
        picture, _ = self._admit(frame, timestamp)
        self._relearn(picture, self._motion.pose.fitted_to(box))
        return Result("tracking", box, None, 1.0)

    def forget_position(self) -> None:
        """Become `lost` and search the whole frame, as is right after a gap in the video."""
        self._require_target("forget_position")
        self._parts.follower.forget_position()
        self._parts.integrator.start(confirmed=False)
        self._motion.forget_position()
        self._repeats = Repeats()

    @property
    def nbytes(self) -> int:
        """The size of every buffer that the tracker holds. It is fixed by `init`."""
        return footprint(self)

    def snapshot(self) -> Snapshot:
        """A copy of the trusted views of the target and of its look-alikes."""
        frame_size, (x, y, w, h, _) = self._require_target("saving"), self._motion.held
        views = self._parts.detector.model.views()
        return Snapshot(self.config, self._first_box, Box.around(x, y, w, h), frame_size, *views, self._inherited)

    def _relearn(self, picture: Picture, pose: Pose) -> None:
        self._parts.follower.start(picture, pose)
        self._parts.experts.correct(picture, pose)
        self._parts.integrator.start(confirmed=True)
        self._motion.relocate(picture, pose)
        self._repeats = Repeats()

    def _conclude(self, picture: Picture, verdict: Verdict, prediction: Prediction) -> Result:
        if verdict.pose is not None:
            self._relighting.fade(prediction.seconds)
            result = Result("tracking", verdict.pose.box, None, verdict.confidence)
        elif self._motion.coasting:
            result = Result("coasting", None, prediction.pose.box, verdict.confidence, verdict.reason)
        else:
            result = Result("lost", None, None, verdict.confidence, verdict.reason)
        self._repeats.note(picture, None if verdict.on_probation else verdict.pose, result)
        return result

    def _restore(self, snapshot: Snapshot, inherit: Callable[[Snapshot, dict[str, np.ndarray]], None]) -> None:
        """`inherit` fills the parts' arrays from what an earlier format held in place of views."""
        self._build(snapshot.first_box, snapshot.last_box, snapshot.frame_size)
        parts, self._mixed, self._inherited = self._parts, True, snapshot.inherited
        if snapshot.inherited:
            memories = {part: heir.memory() for part, heir in parts.heirs.items()}
            inherit(snapshot, {f"{part}.{name}": one for part in memories for name, one in memories[part].items()})
            self._mixed = bool(snapshot.inherited["mixed"])
        for view in snapshot.positives[:1]:
            parts.experts.recall(view, positive=True)
            parts.follower.start(Picture.of_view(view), IN_VIEW)
        for view in snapshot.negatives:
            parts.experts.recall(view, positive=False)
        for view in snapshot.positives[1:]:
            parts.experts.recall(view, positive=True)
        parts.detector.model.tick(60.0)  # they have all settled
        self.forget_position()
        self._motion.forget_position(sized=False)

    def _build(self, first_box: Box, last_box: Box, frame_size: tuple[int, int]) -> None:
        camera = self.config.parameters().camera
        self._parts = self._assemble(self.config, Pose.of(first_box))
        self._motion = Motion(camera, Pose.of(last_box), self.config.coast_seconds)
        self._levels, self._relighting, self._repeats = Levels(), Relighting(camera.relight_seconds), Repeats()
        self._exposure, self._graphics = ExposureWatch(camera), FixedGraphics(camera.graphics_seconds)
        self._first_box, self._frame_size, self._inherited = first_box, frame_size, {}

    def _require_target(self, action: str) -> tuple[int, int]:
        if self._frame_size is None:
            raise ValueError(f"there is no target yet: call init(frame, box) before {action}")
        return self._frame_size

    def _admit(self, frame: Frame, timestamp: float | None) -> tuple[Picture, float]:
        if (size := self._frame_size) and frame.size != size:
            self._frame_size = frame.size
            self._motion.rescale(frame.size[0] / size[0], frame.size[1] / size[1])
            self.forget_position()
        seconds, self._timestamp = interval(self._timestamp, timestamp), timestamp
        if frame.array.itemsize != 1:
            return self._levels.picture(frame, self._motion.seen_pose, seconds=seconds), seconds
        picture = Picture.of(frame, self._mixed)
        change, cut = self._exposure.step(picture, seconds)
        if cut:
            self._relighting.revert()
        picture = self._relighting.undo(picture, change, lost=not self._motion.coasting)
        return self._graphics.hide(picture, self._motion.seen_pose, seconds), seconds
