"""Disturbances that take the target away, and bring it back."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from edge_tld.evaluation.disturbances.chance import Chance
from edge_tld.evaluation.disturbances.painting import bounds, cover, painted_out, rolled, turned
from edge_tld.evaluation.sequence import Sample
from edge_tld.tracking.frame import Frame

_AFTERMATH = 70  # frames that follow the one event of `gone` and `turn`


def cutaway(samples: Iterator[Sample], chance: Chance) -> Iterator[Sample]:
    """The camera looks at something else, and then finds the target in another part of the frame."""
    place = None
    shift: np.ndarray | None = None
    for sample, event in zip(samples, chance.timeline(10, 60), strict=False):
        if event:
            if event[0] == 0:
                scene = chance.scene(sample.frame.size)
                place = [side * chance.random.uniform(0.2, 0.8) for side in sample.frame.size]
            yield Sample(Frame(next(scene)), None, sample.time)
            continue
        if place is not None and sample.truth:
            shift = np.subtract(place, sample.truth.centre)
            place = None
        if shift is not None and sample.truth:  # the picture wraps round, so the target never leaves or doubles
            shift = (shift + sample.truth.centre) % sample.frame.size - sample.truth.centre
        yield sample if shift is None else rolled(sample, *shift)


def occlude(samples: Iterator[Sample], chance: Chance) -> Iterator[Sample]:
    """A piece of other scenery slides over the target from any side, stays, and moves on."""
    for sample, event in zip(samples, chance.timeline(30, 75), strict=False):
        if event and event[0] == 0:
            x, y = chance.whole(0, 192), chance.whole(0, 144)
            patch = next(chance.scene((320, 240)))[y : y + 96, x : x + 128]
            size, slide, heading = chance.factor(1.2, 1.8), chance.whole(4, 12), np.array(chance.direction())
        if not event or not sample.truth:
            yield sample
            continue
        since, until = event
        way = (max(slide - until, 0) - max(slide - since, 0)) / slide  # from -1, beside the target, to 1
        offset = way * heading / abs(heading).max() * (size + 1) / 2 * sample.truth[2:]
        occluder = sample.truth.scaled(size).moved(*offset.tolist())
        cover(sample.frame, occluder, patch)
        hidden = sample.truth.share_within(occluder)
        yield sample._replace(truth=None) if hidden > 0.999 else sample._replace(scored=hidden < 0.1)


def gone(samples: Iterator[Sample], chance: Chance) -> Iterator[Sample]:
    """The sequence waits while the camera looks at several other scenes."""
    opening = []
    for sample in itertools.islice(samples, chance.events(1, 1)[0].start):
        opening.append(sample.time)
        yield sample
    interval, away = (opening[-1] - opening[0]) / max(len(opening) - 1, 1), 0.0
    for _ in range(chance.whole(2, 6)):
        for picture in itertools.islice(chance.scene(sample.frame.size), chance.whole(40, 160)):
            away += interval
            yield Sample(Frame(picture), None, opening[-1] + away)
    for sample in itertools.islice(samples, _AFTERMATH):
        yield sample._replace(time=sample.time + away)


def vanish(samples: Iterator[Sample], chance: Chance) -> Iterator[Sample]:
    """The target is painted out. Its neighbours and look-alikes stay."""
    for sample, event in zip(samples, chance.timeline(10, 120), strict=False):
        yield painted_out(sample) if event else sample


def turn(samples: Iterator[Sample], chance: Chance) -> Iterator[Sample]:
    """While the target is painted out, the picture turns about the place where it was last seen."""
    event = chance.events(10, 50)[0]
    degrees = chance.random.uniform(25, 180) * chance.random.choice((-1, 1))
    for index, sample in enumerate(itertools.islice(samples, max(event.stop, event.start) + _AFTERMATH)):
        if index < event.start or not event:
            if sample.truth:
                pivot = sample.truth.intersection(bounds(sample.frame)).centre
            yield sample
        elif index in event:
            yield turned(painted_out(sample), pivot, degrees * (event.index(index) + 1) / len(event))
        else:
            yield turned(sample, pivot, degrees)


def haze(samples: Iterator[Sample], chance: Chance) -> Iterator[Sample]:
    """The picture fades into cloud, with the sensor's noise left, and comes out again."""
    for sample, event in zip(samples, chance.timeline(50, 130), strict=False):
        if not event:
            yield sample
            continue
        since, until = event
        if since == 0:
            fade = max(until * chance.random.uniform(0.2, 0.4), 1)
            glow = chance.random.uniform(140, 220) + chance.random.uniform(-8, 8, (3, 4, 1)) + np.zeros(3)
            cloud = cv2.resize(glow.astype(np.uint8), sample.frame.size, interpolation=cv2.INTER_CUBIC)
            grain = chance.grain(cloud.shape, chance.factor(0.7, 3))
        clear = max(1 - min(since, until) / fade, 0)
        picture = cv2.addWeighted(sample.frame.array, clear, cloud, 1 - clear, 0)
        frame = Frame(cv2.add(picture, next(grain), dtype=cv2.CV_8U))
        yield Sample(frame, sample.truth if clear else None, sample.time, not 0 < clear < 0.25)
