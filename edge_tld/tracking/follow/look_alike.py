"""Keeping account of a look-alike in the filter's window, so that of two that cross, ours keeps its course."""

from __future__ import annotations

import math
from typing import NamedTuple

from edge_tld.tracking.box import Pose, make
from edge_tld.tracking.follow.kalman import Kalman
from edge_tld.tracking.follow.masked_filter import Peak, Response
from edge_tld.tracking.parameters import LookAlikeParameters

MERGED = 1.15  # boxes apart, within which two peaks disturb each other
DISTINCT = 0.8  # the same, beyond which a second sighting is still better than none
GATE = 0.5  # box sides from where the look-alike was expected


class Choice(NamedTuple):
    peak: Peak
    crossing: bool = False  # the two overlap, or have only just parted
    ambiguous: bool = False  # they have parted, and not as their courses foretold


class LookAlike:
    """A Kalman filter follows its offset from the target, which the camera's shake does not change."""

    def __init__(self, parameters: LookAlikeParameters) -> None:
        self._parameters = parameters
        self._offset: Kalman | None = None
        self._seen = self._unseen = 0.0  # seconds
        self._crossed = False

    def forget(self) -> None:
        self._offset = None

    def place(self, target: Pose) -> Pose | None:
        """Where it is, if it has crossed the target's path."""
        if self._offset is None or not self._crossed:
            return None
        return target.at(target.x + self._offset.pose.x, target.y + self._offset.pose.y)

    def choose(self, response: Response, seconds: float) -> Choice:
        """Which of the filter's two peaks is the target."""
        parameters, kalman, best, second = self._parameters, self._offset, response.best, response.second
        two = second.height > parameters.peak_ratio * best.height
        if kalman is None and not two:
            return make(Choice, (best, False, False))
        if two and self._weighed(second, response.searched) > self._weighed(best, response.searched):
            best, second = second, best
        pose = best.pose
        offset = pose.at(second.pose.x - pose.x, second.pose.y - pose.y)
        if kalman is not None:
            kalman.predict(seconds)
            expected, known = kalman.pose, self._seen >= parameters.known_seconds
            swapped = offset.at(-offset.x, -offset.y)
            ours, seen = (second, swapped) if swapped.distance(expected) < offset.distance(expected) else (best, offset)
            as_expected = two and seen.distance(expected) < GATE * pose.side * (1 + self._unseen)
            if as_expected and _boxes_apart(seen) > (MERGED if self._seen else DISTINCT):
                kalman.correct(seen)
                if not self._seen:  # two sightings may be all that a quick one gives, so they count in full
                    kalman.place(seen, complex(seen.x - expected.x, seen.y - expected.y) / seconds)
                parting, self._seen, self._unseen = self._unseen > 0, self._seen + seconds, 0.0
                return Choice(ours, crossing=parting and ours is second) if known else Choice(best)
            self._unseen += seconds
            if known and not _apart(expected) and self._unseen < parameters.crossing_seconds:
                parted, self._crossed = two and _apart(seen), True
                return Choice(ours if as_expected and parted else best, True, parted and not as_expected)
            if (
                known
                and self._unseen < parameters.crossing_seconds
                and (_near(expected) or (self._crossed and not two))
            ):
                return Choice(best)
        self._offset, self._seen, self._unseen = Kalman(offset) if two and _apart(offset) else None, 0.0, 0.0
        self._crossed = False
        return Choice(best)

    def _weighed(self, peak: Peak, expected: Pose) -> float:
        across, down = expected.offset_to(peak.pose.x, peak.pose.y)
        return peak.height * math.exp(-self._parameters.course * (across**2 + down**2))


def _boxes_apart(offset: Pose) -> float:
    return max(map(abs, offset.at(0.0, 0.0).offset_to(offset.x, offset.y)))


def _apart(offset: Pose) -> bool:
    return _boxes_apart(offset) > MERGED


def _near(offset: Pose) -> bool:
    return _boxes_apart(offset) < 2 * MERGED
