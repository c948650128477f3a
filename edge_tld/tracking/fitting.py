"""From a tap, a rough box or a photo to the box of the object there."""

from __future__ import annotations

import math

import numpy as np

from edge_tld.tracking.box import Box, Pose
from edge_tld.tracking.features.tone import Levels
from edge_tld.tracking.frame import Frame
from edge_tld.tracking.inputs import MIN_BOX_SIDE, BoxLike, checked_box, checked_numbers, detail
from edge_tld.tracking.networks.fitter import Fitter, Guess

SMALLEST_SIDE, SIZE_STEP = 9.0, 1.3  # of the squares that are looked at about a tap
ROUGH_SCALES = (0.4, 0.52, 0.68, 0.88, 1.15)  # and of a rough box
SHARPNESS = 3  # power of the expected overlap in a guess's weight
STRETCH, ROUGH_STRETCH = 0.35, 0.2  # logarithms by which a view is made tall, and then wide
LOOSENESS, LOOSENESS_RANGE = 1.45, 0.37  # a drawn box is this many times too large, give or take this logarithm
OFF_CENTRE = 0.15  # boxes by which a finger misses the middle, and costs a guess nothing
SHAPE_SPREAD = 0.35  # of the logarithm of its aspect
CLEAR_DETAIL = 1.5  # times the least that can be tracked


def fit_box(frame: Frame | np.ndarray, choice: BoxLike) -> Box:
    """The box of the object at a point (x, y), or in a rough box (x, y, w, h)."""
    frame = Frame.of(frame)
    numbers = checked_numbers(choice, (2, 4), "a choice is a point (x, y) or a box (x, y, w, h)")
    if len(numbers) == 4:
        rough = Pose.of(checked_box(numbers, frame.size))
        return _trackable(frame, _best(frame, [rough.scaled(scale) for scale in ROUGH_SCALES], rough).pose)
    (x, y), (width, height) = numbers, frame.size
    if not (0 <= x <= width and 0 <= y <= height):
        raise ValueError(f"the point ({x:g}, {y:g}) lies outside the {width}x{height} frame")
    return _trackable(frame, _best(frame, _squares(x, y, SMALLEST_SIDE, 0.7 * min(frame.size)), Pose(x, y, 0, 0)).pose)


def fit_subject(frame: Frame) -> Box:
    """The box of what a photo is of."""
    (width, height), guesses = frame.size, []
    for across, down in [(0, 0), *((x, y) for x in (-0.2, 0, 0.2) for y in (-0.2, 0, 0.2) if x or y)]:
        x, y = (0.5 + across) * width, (0.5 + down) * height
        pose, overlap = _best(frame, _squares(x, y, 0.12 * min(frame.size), max(frame.size)), Pose(x, y, 0, 0))
        # People put their subject near the middle, and a whole pad is more likely meant than the letter on it.
        aside = math.hypot(pose.x / width - 0.5, pose.y / height - 0.5)
        guesses.append(Guess(pose, overlap * (1 - aside) * pose.side**0.25))
    return _trackable(frame, max(guesses, key=lambda guess: guess.overlap).pose)


def _squares(x: float, y: float, smallest: float, largest: float) -> list[Pose]:
    sides = np.geomspace(smallest, largest, 1 + math.ceil(math.log(largest / smallest, SIZE_STEP)))
    return [Pose(x, y, side, side) for side in sides.tolist()]


def _best(frame: Frame, views: list[Pose], choice: Pose) -> Guess:
    """The weighted mean of the guesses that agree best. `choice` has no size if it is a point.

    Each guess is looked at again in its own shape. Half of all the views are mirrored.
    """
    fitter, stretch = Fitter(), ROUGH_STRETCH if choice.w else STRETCH

    def weight(guess: Guess) -> float:
        pose, off_centre = guess.pose, max(map(abs, guess.pose.offset_to(choice.x, choice.y)))
        odds = SHARPNESS * (math.log(guess.overlap + 1e-9) - 3 * max(off_centre - OFF_CENTRE, 0))
        odds += 0.2 * math.log(pose.side)
        if choice.w:
            wider, taller = math.log(LOOSENESS * pose.w / choice.w), math.log(LOOSENESS * pose.h / choice.h)
            misfit = max(abs(wider + taller) / 2 - LOOSENESS_RANGE, 0)
            odds -= 0.5 * ((misfit / 0.15) ** 2 + ((wider - taller) / SHAPE_SPREAD) ** 2)
        return math.exp(max(odds, -200))

    guesses = [
        fitter.guess(frame, view.adjusted(0, 0, way * stretch, -way * stretch), mirrored=way > 0)
        for view in views
        for way in (-1, 1)
    ]
    guesses += [fitter.guess(frame, guess.pose, mirrored=rank % 2 > 0) for rank, guess in enumerate(guesses)]
    weights, agreement = np.array(list(map(weight, guesses))), _overlaps([guess.pose.box for guess in guesses])
    best = int((agreement * weights).sum(axis=1).argmax())
    pose = Pose(*np.average([guess.pose for guess in guesses], 0, weights * agreement[best] ** 2).tolist())
    if choice.w:  # the less sure the network, the more say the hand has
        doubt = 1 - guesses[best].overlap
        pose = pose.adjusted(
            0,
            0,
            *(doubt * math.log(rough / LOOSENESS / own) for rough, own in zip(choice[2:4], pose[2:4], strict=True)),
        )
    return Guess(pose, guesses[best].overlap)


def _overlaps(boxes: list[Box]) -> np.ndarray:
    """Of each with each. There are thousands of pairs, which is too many for `Box.overlap`."""
    corners, sides = np.hsplit(np.array(boxes), 2)
    spans = np.minimum((corners + sides)[:, None], corners + sides) - np.maximum(corners[:, None], corners)
    shared, areas = spans.clip(0).prod(axis=2), sides.prod(axis=1)
    return shared / (areas[:, None] + areas - shared)


def _trackable(frame: Frame, pose: Pose) -> Box:
    """A plain patch of something large grows until it takes in an edge or a mark, if there is one."""
    whole = Box(0, 0, *frame.size)
    x, y, w, h = pose.box.intersection(whole)
    x, y = min(x + w / 2, whole.w - 1), min(y + h / 2, whole.h - 1)
    first = box = Box.around(x, y, max(w, h / 16, 1.5 * MIN_BOX_SIDE), max(h, w / 16, 1.5 * MIN_BOX_SIDE))
    while detail(Levels().picture(frame, Pose.of(box), mixed=True), box) < CLEAR_DETAIL:
        box = Box.around(x, y, SIZE_STEP * box.side, SIZE_STEP * box.side)
        if box.side > min(frame.size):
            return first
    return box
