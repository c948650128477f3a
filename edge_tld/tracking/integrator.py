"""The default integrator: it gathers each frame's evidence, and puts it to `decide`."""

from __future__ import annotations

import math

import numpy as np

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.decision import (
    CONFIRMED,
    UNKNOWN,
    Evidence,
    Phase,
    bar_for,
    bar_to_find,
    believe,
    decide,
    out_of_reach,
)
from edge_tld.tracking.detect.cascade import Detection
from edge_tld.tracking.detect.object_model import Match, ObjectModel
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.follow.follower import FilterFollower
from edge_tld.tracking.learn.verifier import Verifier
from edge_tld.tracking.parameters import Parameters
from edge_tld.tracking.parts import Assessment, Followed, Look, Prediction, Verdict

REPORTED = Phase.TRACKING, Phase.PROBATION
SAME_PLACE = 0.5  # overlap
ODDS_PER_SIMILARITY = 25.0  # roughly; it ranks detections against their distance penalties
LEAST_SIMILARITY = 0.44  # relative; nothing under this has gone on to be found
RECOGNISED, SPOILT = 0.58, 0.06  # conservative similarity, and a fall in it


class BeliefIntegrator:
    def __init__(
        self, parameters: Parameters, verifier: Verifier, follower: FilterFollower, model: ObjectModel
    ) -> None:
        self._decision, self._refiner = parameters.decision, parameters.refiner
        self._verifier, self._follower, self._model = verifier, follower, model
        self.start(confirmed=True)

    def start(self, confirmed: bool) -> None:
        self._state = CONFIRMED if confirmed else UNKNOWN
        self._odds, self._confidence, self._unrefined = self._state.belief, 1.0, math.inf
        self._glanced = 0.0  # the quick cues' odds when the networks were last asked
        self._verifier.bystanders.forget()
        self._refined: Look | None = None  # the followed box's last look that the refiner had a part in

    def assess(self, picture: Picture, followed: Followed | None, prediction: Prediction) -> Assessment:
        if followed is None:
            return Assessment(None, False)
        state, parameters = self._state, self._decision
        on_probation = state.phase is Phase.PROBATION
        sure = state.phase in REPORTED and state.belief > parameters.sure
        self._unrefined += prediction.seconds
        if followed.steady and state.phase in REPORTED and (last := self._refined):
            unchecked = Look(followed, self._odds, last.inside, last.covered, last.identity)
            return make(Assessment, (unchecked, True, False, on_probation))
        look = self._look_at_track(picture, followed, prediction, sure)
        if (
            state.phase is Phase.CANDIDATE
            and look.odds < parameters.bystander_odds
            and look.vector is not None
            and look.match is not None
        ):
            self._note_if_bystander(followed.pose, look.vector, look.match, prediction)
        self._odds, belief = look.odds, believe(state, look, prediction.seconds, parameters)
        plausible = belief > bar_for(state, look, prediction, parameters)
        if not plausible and state.phase is Phase.TRACKING:  # a filter whose target has left hops back inside
            look = look._replace(inside=min(look.inside, picture.share_inside(prediction.pose)))
        return Assessment(look, plausible, belief < parameters.sure, on_probation)

    def integrate(
        self, picture: Picture, assessment: Assessment, detections: list[Detection], prediction: Prediction
    ) -> Verdict:
        track = assessment.look
        rival = self._look_at_rival(picture, assessment, detections, prediction) if detections else None
        self._state, verdict = decide(
            self._state, make(Evidence, (track, rival, prediction)), prediction.seconds, self._decision
        )
        if self._state.phase is Phase.TRACKING:
            self._verifier.bystanders.forget()
        if verdict.jump or verdict.abandon:
            self._refined = None
        if verdict.pose is None or track is None:
            return verdict
        if track.cues is not None:
            self._confidence = self._verifier.confidence(track, self._state.belief, verdict.on_probation)
        return make(Verdict, (verdict.pose, self._confidence, *verdict[2:]))

    def _look_at_track(self, picture: Picture, followed: Followed, prediction: Prediction, sure: bool) -> Look:
        """The refiner costs more than all the rest, so its last answer stands while the quick cues see no trouble.

        No track is given up on an old answer.
        """
        look, last = self._verifier.glance(picture, followed), self._refined
        if self._state.phase is not Phase.TRACKING and look.odds < self._refiner.hopeless_odds:
            return look
        if last and self._may_wait(look.odds, sure):
            carried = self._verifier.carry_over(look, last)
            if self._state.phase is not Phase.TRACKING or self._passes(carried, prediction):
                return carried
        self._glanced, look = look.odds, self._verifier.scrutinise(picture, look, not sure, last, self._unrefined)
        self._refined, self._unrefined = look._replace(followed=Followed(followed.pose, False), vector=None), 0.0
        return look

    def _passes(self, look: Look, prediction: Prediction) -> bool:
        belief = believe(self._state, look, prediction.seconds, self._decision)
        return belief > bar_for(self._state, look, prediction, self._decision)

    def _may_wait(self, odds: float, sure: bool) -> bool:
        parameters = self._refiner
        if odds < self._glanced - parameters.fall:
            return False
        if sure and odds > parameters.unsure_odds:
            return self._unrefined < parameters.seconds
        return self._unrefined < parameters.unsure_seconds

    def _look_at_rival(
        self, picture: Picture, assessment: Assessment, detections: list[Detection], prediction: Prediction
    ) -> Look | None:
        track, least = assessment.look, LEAST_SIMILARITY
        detections = [one for one in detections if one.match.relative > least]
        if self._state.phase is not Phase.TRACKING:
            detections = [self._among_bystanders(one, prediction) for one in detections]
        if track is not None:
            if track.match is None or (
                self._state.phase is Phase.TRACKING and track.odds > self._decision.sure + self._decision.switch
            ):
                return None
            if self._state.phase is not Phase.PROBATION:
                least = max(least, track.match.relative - (0 if self._state.phase is Phase.TRACKING else 0.03))
            detections = [one for one in detections if one.pose.overlap(track.followed.pose) < SAME_PLACE]
            if other := track.followed.look_alike:  # however well it matches
                detections = [one for one in detections if one.pose.distance(other) > 0.5 * other.side]

        def promise(one: Detection) -> float:
            return ODDS_PER_SIMILARITY * one.match.relative - bar_to_find(
                one.pose, self._state, prediction, self._decision
            )

        best = max((one for one in detections if one.match.relative > least), key=promise, default=None)
        if best is None:
            return None
        located = self._follower.locate(picture, best.pose)
        if assessment.plausible and track and located.pose.overlap(track.followed.pose) > SAME_PLACE:
            return None  # the filter has carried it onto the box that is reported already
        look = self._verifier.glance(picture, located)
        if self._state.phase not in REPORTED and _filter_forgot(best.match, look.match):
            self._follower.recall(self._model.view(best.match.slot)[1])
            look = self._verifier.glance(picture, self._follower.locate(picture, best.pose))
        return self._verifier.scrutinise(picture, look) if look.odds > self._refiner.hopeless_odds else None

    def _among_bystanders(self, detection: Detection, prediction: Prediction) -> Detection:
        pose, code, vector, match = detection
        self._note_if_bystander(pose, vector, match, prediction)
        return Detection(pose, code, vector, self._verifier.bystanders.include(vector, match))

    def _note_if_bystander(self, pose: Pose, vector: np.ndarray, match: Match, prediction: Prediction) -> None:
        state, parameters = self._state, self._decision
        soon, doubtful = state.away < parameters.doubt_seconds, match.relative < parameters.bystander
        if soon and doubtful and out_of_reach(pose, state, prediction, parameters):
            self._verifier.bystanders.note(vector, match)


def _filter_forgot(detected: Match, located: Match | None) -> bool:
    """Whether the filter has pulled a box off something that the object model knows well."""
    assert located is not None
    return detected.conservative > max(RECOGNISED, located.conservative + SPOILT)
