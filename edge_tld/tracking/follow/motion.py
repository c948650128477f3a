"""Where the target should be: the Kalman filter, carried along by the camera's motion."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

from edge_tld.tracking.box import Pose, Similarity, make
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.camera import Effort, Registration, Thumbnail, camera_motion
from edge_tld.tracking.follow.cast import recoloured
from edge_tld.tracking.follow.kalman import Kalman
from edge_tld.tracking.parameters import EARLY, CameraParameters
from edge_tld.tracking.parts import Prediction, Verdict

LONGEST_STEP = 0.5  # seconds; no velocity holds for longer
JUMP = 1.5  # box sides from the prediction, beyond which a box starts a new track
SUDDEN = 0.15  # a logarithm of zoom or radians of turn between two thumbnails, which no follower keeps up with
SLOW = 0.15  # picture widths or radians a second, under which not every frame needs registering
RECOGNISE_SECONDS = 1.0  # between comparisons of a strange scene with the one in which the target was lost
STRANGE, FAMILIAR = 0.45, 0.8  # Bhattacharyya coefficients of two scenes' colours
SAME_VIEW = 0.15  # picture widths of shift, beyond which a change of colours may be the new ground's
ASTRAY = 2.0  # picture widths from its centre, beyond which the prediction has gathered too much error


class _Keyframe(NamedTuple):
    thumbnail: Thumbnail
    time: float
    pose: Pose  # the target's, seen or predicted


class _Change(NamedTuple):
    """Of the whole picture. A `Prediction` says what each field means."""

    camera: Similarity | None = None
    upset: bool = False
    new_ground: float = 0.0
    recoloured: bool = False


class Motion:
    """While tracking, the velocity already holds the camera's steady motion, so a rare thumbnail is only kept.

    Thumbnails are registered once the target is not seen. A caller who knows the camera's motion is believed instead.
    """

    def __init__(self, parameters: CameraParameters, pose: Pose, coast_seconds: float) -> None:
        self._parameters, self._kalman, self._coast_seconds = parameters, Kalman(pose), coast_seconds
        self._time = self._seen_at = self._recognised_at = 0.0
        self._familiar = 0.5
        self._told_at, self._odds, self._jolted, self._after_gap = -math.inf, 0.0, False, False
        self._held, self._seen, self._placed, self._sized = pose, True, True, True
        self._latest: _Keyframe | None = None
        self._earlier: _Keyframe | None = None  # until the camera's steady motion has been taken out of the velocity
        self._trusted: _Keyframe | None = None
        self._rate = 0j, 0j  # the camera's last turn and zoom as a logarithm, and shift at the centre, in a second

    @property
    def pose(self) -> Pose:
        return self._kalman.pose

    @property
    def seen_pose(self) -> Pose | None:
        return self._kalman.pose if self._seen else None

    @property
    def held(self) -> Pose:
        return self._held

    @property
    def coasting(self) -> bool:
        return self._time - self._seen_at <= self._coast_seconds

    def start(self, picture: Picture) -> None:
        self._latest = self._earlier = self._trusted = _Keyframe(Thumbnail(picture), self._time, self._held)

    def predict(self, picture: Picture, seconds: float, told: Similarity | None) -> Prediction:
        kalman, step = self._kalman, min(seconds, LONGEST_STEP)
        self._time += min(seconds, self._coast_seconds + LONGEST_STEP)
        self._after_gap = seconds > LONGEST_STEP
        if told is not None:
            self._told_at, self._held = self._time, told.reshape(self._held)
            kalman.place(told.carry(kalman.pose), told.factor * kalman.velocity)
        if not (self._seen or self.coasting):
            kalman.place(kalman.pose, kalman.velocity * math.exp(-step / self._parameters.drift_seconds))
        kalman.predict(step)
        if self._seen:
            drift = kalman.velocity * step
            change = self._check_picture(picture, told) if self._jolted else make(_Change, (told, False, 0.0, False))
        else:
            drift, change = 0j, self._register(picture, step, told)
            strayed = abs(complex(kalman.pose.x, kalman.pose.y) - _middle(picture)) > ASTRAY * picture.width
            if strayed or not 1 / 8 < kalman.pose.side / self._held.side < 8:
                self._lose_place()
        familiar = 1.0 if self._placed else self._familiar
        camera, upset, new_ground, repainted = change
        place = self._placed, self._sized, new_ground
        return make(Prediction, (step, kalman.pose, self._held, drift, camera, upset, *place, repainted, familiar))

    def correct(self, picture: Picture, verdict: Verdict) -> None:
        pose, kalman, was_seen = verdict.pose, self._kalman, self._seen
        self._seen = pose is not None
        if pose is None:
            if was_seen and self._after_gap:  # the scene may be known, but the target has had time to go anywhere in it
                self._lose_place()
                self._recognised_at = self._time
            return
        if verdict.jump or not (was_seen or (self.coasting and pose.distance(kalman.pose) < JUMP * pose.side)):
            kalman.restart(pose)
        else:
            kalman.correct(pose)
        odds = verdict.sample.odds if verdict.sample else 0.0
        self._jolted = was_seen and odds < self._odds - self._parameters.jolt
        self._seen_at, self._odds = self._time, odds
        if not verdict.on_probation:
            self._held, self._placed, self._sized = pose, True, True
        if not (was_seen and self._latest) or (
            self._time - self._latest.time > EARLY * self._parameters.glance_seconds and not self._jolted
        ):
            keyframe = _Keyframe(Thumbnail(picture), self._time, pose)
            self._earlier, self._latest = self._latest or keyframe, keyframe
            self._trusted = self._trusted if verdict.on_probation else keyframe

    def relocate(self, picture: Picture, pose: Pose) -> None:
        """The target is known to be here. A small correction keeps the velocity."""
        near = self.coasting and pose.distance(self.pose) < JUMP * pose.side
        if near:
            self._kalman.place(pose, self._kalman.velocity)
        else:
            self._kalman.restart(pose)
        self._held, self._seen, self._placed, self._sized, self._seen_at = pose, True, True, True, self._time
        self.start(picture)

    def forget_position(self, sized: bool = True) -> None:
        self._seen, self._seen_at, self._sized = False, -math.inf, self._sized and sized
        self._latest = self._earlier = None
        self._lose_place()

    def rescale(self, across: float, down: float) -> None:
        """The frame's size has changed by these factors. Pixels stay square, so the box keeps its shape."""
        self._held, self._trusted = self._held.at(self._held.x * across, self._held.y * down).scaled(across), None

    def _lose_place(self) -> None:
        self._placed, self._recognised_at = False, -math.inf
        self._kalman.restart(self._held)

    def _register(self, picture: Picture, step: float, told: Similarity | None) -> _Change:
        """While the target is not seen."""
        last, parameters = self._latest, self._parameters
        span = self._time - last.time if last else 0.0
        slow = max(abs(self._rate[0]), abs(self._rate[1]) / picture.width) < SLOW or not self._placed
        if last and slow and span < EARLY * parameters.idle_seconds and not (self.coasting and self._placed):
            return _Change(told)
        thumbnail = Thumbnail(picture)
        change = self._follow_scene(picture, last, thumbnail, step, told) if last else _Change(told, new_ground=1.0)
        if change is None:
            return _Change(told)
        if not self._placed and self._trusted is not None:
            was, self._familiar = self._familiar, _familiarity(self._trusted.thumbnail, thumbnail)
            change = change._replace(new_ground=max(change.new_ground, 2 * (self._familiar - was)))
        if not self._placed and self._familiar and self._recognise(thumbnail):
            change = _Change(upset=True, new_ground=1.0)
        self._latest = _Keyframe(thumbnail, self._time, self._kalman.pose)
        return change

    def _follow_scene(
        self, picture: Picture, last: _Keyframe, thumbnail: Thumbnail, step: float, told: Similarity | None
    ) -> _Change | None:
        """None if this frame is to be skipped."""
        parameters, middle, span = self._parameters, _middle(picture), self._time - last.time
        just_lost, velocity = self._earlier is not None, self._velocity_over_ground(last, middle)
        effort = Effort.ZOOMS if just_lost else Effort.SHIFTS if self._placed else Effort.NOTHING
        match = camera_motion(last.thumbnail, thumbnail, self._guess(span, middle), parameters.trusted, effort)
        # Of the many shifts that are tried, one may fit another scene by chance. A blurred frame is only skipped.
        unmatched = match.score <= parameters.trusted
        if match.score < parameters.cut or (unmatched and span > parameters.unmatched_seconds):
            self._lose_place()
            self._rate = 0j, 0j
            return _Change(told, new_ground=1.0)
        if not match.score > parameters.trusted:
            return None if unmatched and self._placed else _Change(told)
        self._note_rate(match.motion, span, middle)
        new_ground = abs(self._rate[1]) * span / picture.width
        if not self._placed:
            return _Change(told, new_ground=new_ground)
        repainted = just_lost and self._recoloured(picture, last.thumbnail, thumbnail, match)
        camera, upset = told, repainted
        if self._told_at <= last.time:
            upset |= self._carry(last, match.motion, velocity, just_lost)
            camera = match.motion if span < 1.5 * step and not just_lost else None
        return _Change(None if upset else camera, upset, new_ground, repainted)

    def _check_picture(self, picture: Picture, told: Similarity | None) -> _Change:
        """The track has survived a jolt. If the whole picture has zoomed or changed, the model need not learn that."""
        last, thumbnail, trusted, change = self._latest, Thumbnail(picture), self._parameters.trusted, _Change(told)
        if last is None:
            return change
        match = camera_motion(last.thumbnail, thumbnail, Similarity(), trusted, Effort.ZOOMS)
        if (
            match.score > trusted
            and self._told_at <= last.time
            and abs(math.log(abs(match.motion.factor))) > 2 * SUDDEN
        ):
            self._held, change = match.motion.carry(last.pose), _Change(upset=True)
            self._kalman.place(self._held, match.motion.factor * self._kalman.velocity)
        elif match.score > trusted:
            change = _Change(told, recoloured=self._recoloured(picture, last.thumbnail, thumbnail, match))
        self._earlier, self._latest = (
            None if change.upset else last,
            _Keyframe(thumbnail, self._time, self._kalman.pose),
        )
        return change

    def _recoloured(self, picture: Picture, old: Thumbnail, new: Thumbnail, match: Registration) -> bool:
        middle, (factor, shift) = _middle(picture), match.motion
        moved = abs(factor * middle + shift - middle) / picture.width + abs(math.log(abs(factor)))
        watching = self._parameters.relight_seconds > 0 and not picture.is_deep
        return watching and moved <= SAME_VIEW and recoloured(old.cast, new.cast)

    def _velocity_over_ground(self, last: _Keyframe, middle: complex) -> complex:
        """At a loss, the velocity still holds whatever the camera was doing."""
        earlier, self._earlier, velocity = self._earlier, None, self._kalman.velocity
        if earlier is None or earlier.time >= last.time or self._told_at > earlier.time:
            return velocity
        motion, score = camera_motion(earlier.thumbnail, last.thumbnail, Similarity(), 0.0, Effort.NOTHING)
        if not score > self._parameters.trusted:
            return velocity
        self._note_rate(motion, last.time - earlier.time, middle)
        centre = complex(last.pose.x, last.pose.y)
        return velocity - (motion.factor * centre + motion.shift - centre) / (last.time - earlier.time)

    def _carry(self, last: _Keyframe, motion: Similarity, velocity: complex, just_lost: bool) -> bool:
        """Move the prediction with the scene, and say whether that is too sudden for the follower to have kept up."""
        pose, velocity, change = motion.carry(last.pose), motion.factor * velocity, cmath.log(motion.factor)
        travel = velocity * min(self._time - last.time, LONGEST_STEP)
        pose = pose.at(pose.x + travel.real, pose.y + travel.imag)
        zoomed, jumped = abs(change.real) > SUDDEN, pose.distance(self._kalman.pose) > pose.side
        self._kalman.place(pose, velocity)
        # The ground swells under a camera that chases its target, which itself does not.
        self._held = motion.carry(self._held) if zoomed else self._held.turned(change.imag)
        return zoomed or (just_lost and (jumped or abs(change.imag) > SUDDEN))

    def _recognise(self, thumbnail: Thumbnail) -> bool:
        """Whether the camera is back on the scene in which the target was last trusted."""
        if self._trusted is None or self._time - self._recognised_at < RECOGNISE_SECONDS:
            return False
        self._recognised_at, trusted = self._time, self._parameters.trusted
        motion, score = camera_motion(self._trusted.thumbnail, thumbnail, Similarity(), trusted, Effort.SHIFTS)
        if score > trusted:
            self._placed = True
            self._kalman.restart(motion.carry(self._trusted.pose))
        return self._placed

    def _note_rate(self, motion: Similarity, seconds: float, middle: complex) -> None:
        self._rate = cmath.log(motion.factor) / seconds, (motion.factor * middle + motion.shift - middle) / seconds

    def _guess(self, seconds: float, middle: complex) -> Similarity:
        change = self._rate[0] * seconds
        factor = cmath.exp(complex(min(max(change.real, -SUDDEN), SUDDEN), change.imag))
        return Similarity(factor, middle + self._rate[1] * seconds - factor * middle)


def _familiarity(one: Thumbnail, other: Thumbnail) -> float:
    return min(max((float((one.palette * other.palette).sum()) - STRANGE) / (FAMILIAR - STRANGE), 0.0), 1.0)


def _middle(picture: Picture) -> complex:
    return complex(picture.width, picture.height) / 2
