"""Where the default tracker looks: near the prediction first, and over the whole frame a slice at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from edge_tld.tracking.box import Pose
from edge_tld.tracking.detect.scanner import TILE_PIXELS, Scanner, Tile
from edge_tld.tracking.detect.tiling import cover
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.parameters import EARLY, SearchParameters
from edge_tld.tracking.parts import Assessment, Prediction

SURVEY_PIXELS = 3000
# In turn; the size at which it was lost is the likeliest.
SCALES = (1, 1, 0.72, 1, 1.4, 1, 1, 0.72, 1, 1.95, 1, 1, 1.4, 1, 0.52)
HEADINGS = [math.radians(30 * step) for step in (1, -1, 2, -2, 3, -3, 6, 4, -4, 5, -5)]
SIZE_STEP = 1.35
OVERHANG = 0.25  # of a window, beyond the frame
SMALLEST_SIDE = 6.0  # pixels
SMALLEST_SHARE = 1 / 40  # of the frame's width, for a target whose size is unknown
NEARLY_UPRIGHT = 0.15  # radians
TILE_COST = 3000  # the fixed cost of a tile, in windows


class SlicedSearch:
    def __init__(self, parameters: SearchParameters, scanner: Scanner, aspect: float, young_seconds: float) -> None:
        """While it is young the model has few negatives, and looks for them on every frame."""
        self._parameters, self._scanner, self._young = parameters, scanner, young_seconds
        self._aspect = aspect
        self._unsurveyed, self._looks, self._urgency = 0.0, 0, 1.0
        self._survey: Iterator[Tile] = iter(())
        self._sweeps: list[Iterator[Tile]] = []  # at the expected heading, and at the others
        self._credits = [0.0, 0.0]  # windows that each may still spend
        self._sought: Pose | None = None

    def tiles(self, picture: Picture, assessment: Assessment, prediction: Prediction) -> list[Tile]:
        if not assessment.plausible or assessment.unproven or assessment.look is None:
            self._looks += 1
            nearby = prediction.sized and ((prediction.placed and not assessment.unproven) or self._looks % 3 == 0)
            shapes = self._shapes(prediction.pose if self._looks % 2 else prediction.held)
            home = shapes[self._looks // 2 % len(shapes)]
            return (self._local(picture, _upright(home)) if nearby else []) + self._slice(
                picture, prediction, assessment.unproven
            )
        self._sought, self._urgency = None, 1.0
        self._young -= prediction.seconds
        self._unsurveyed += prediction.seconds
        if assessment.doubtful and self._unsurveyed >= EARLY * self._parameters.doubt_seconds:
            self._unsurveyed = 0.0
            return self._local(picture, prediction.pose)
        if self._young < 0 and self._unsurveyed < EARLY * self._parameters.survey_seconds:
            return []
        self._unsurveyed, self._looks, pose = 0.0, self._looks + 1, assessment.look.followed.pose
        return self._local(picture, pose) if self._looks % 2 else self._next_survey(picture, pose)

    def _shapes(self, pose: Pose) -> list[Pose]:
        """A target that was lost side on may come back as it was first seen."""
        stretch = math.log(self._aspect * pose.h / pose.w)
        return [pose, pose.adjusted(0, 0, stretch / 2, -stretch / 2)][
            : 1 + (abs(stretch) > self._parameters.first_shape)
        ]

    def _local(self, picture: Picture, pose: Pose) -> list[Tile]:
        reach = (self._parameters.local_area - 1) * pose.side
        if not (-reach / 2 < pose.x < picture.width + reach / 2 and -reach / 2 < pose.y < picture.height + reach / 2):
            return []
        area = Pose(pose.x, pose.y, pose.w + reach, pose.h + reach, pose.angle)
        return list(itertools.islice(cover(self._scanner, area, pose), 1))

    def _next_survey(self, picture: Picture, pose: Pose) -> list[Tile]:
        """The next piece of the rest of the frame, where the N-expert finds look-alikes."""
        if tile := next(self._survey, None):
            return [tile]
        self._survey = self._sweep(picture.whole, pose, SURVEY_PIXELS)
        return list(itertools.islice(self._survey, 1))

    def _slice(self, picture: Picture, prediction: Prediction, unproven: bool) -> list[Tile]:
        """Ground that has been searched already is worth less and less."""
        parameters, held, sought = self._parameters, _upright(prediction.held), self._sought
        self._urgency = min(
            self._urgency * math.exp(-prediction.seconds / parameters.fade_seconds) + prediction.new_ground, 1
        )
        changed = (
            sought is None or abs(held.angle - sought.angle) > 0.2 or abs(math.log(held.side / sought.side)) > 0.15
        )
        if changed or (prediction.upset and prediction.sized):
            inside = picture.share_inside(prediction.pose) > 0
            self._sought = sought = held.at(prediction.pose.x, prediction.pose.y) if inside else held
            wide = self._other_headings if prediction.sized else self._every_size
            self._sweeps, self._credits = (
                [self._near_sizes(picture.whole, sought), wide(picture.whole, sought)],
                [0.0, 0.0],
            )
        budget, share = parameters.windows * max(self._urgency, parameters.least_effort), parameters.other_headings
        budget *= parameters.foreign_effort + (1 - parameters.foreign_effort) * prediction.familiar
        if unproven:
            budget, share = parameters.windows * parameters.probation_effort, 0.0
        elif not prediction.sized:
            budget, share = parameters.windows * parameters.unknown_effort, 1 - 0.5 / parameters.unknown_effort
        tiles = []
        for which, allowance in enumerate((budget * (1 - share), budget * share)):
            self._credits[which] += allowance
            while self._credits[which] > 0 and (tile := next(self._sweeps[which], None)):
                tiles.append(tile)
                self._credits[which] -= tile.across * tile.down + TILE_COST
            self._credits[which] = min(self._credits[which], 0)
        return tiles

    def _near_sizes(self, frame: Pose, pose: Pose) -> Iterator[Tile]:
        sweeps = {
            scale: self._forever(frame, self._shapes(pose.scaled(scale)))
            for scale in SCALES
            if scale >= 1 or scale * pose.side >= SMALLEST_SIDE
        }
        for scale in itertools.cycle(SCALES):
            if scale in sweeps and (tile := next(sweeps[scale], None)):
                yield tile
                continue
            sweeps.pop(scale, None)  # too large for the frame
            if not sweeps:
                return

    def _other_headings(self, frame: Pose, pose: Pose) -> Iterator[Tile]:
        """In turn: the place where it should be, at the next heading, and the next piece of the whole frame."""
        poses = [pose.turned(heading) for heading in HEADINGS]
        for near, far in zip(itertools.cycle(poses), self._forever(frame, poses)):
            yield from itertools.islice(cover(self._scanner, near.scaled(self._parameters.local_area), near), 1)
            yield far

    def _every_size(self, frame: Pose, pose: Pose) -> Iterator[Tile]:
        """From the largest, which are the quickest to search."""
        largest = pose.scaled(1.1 * min(frame.w, frame.h) / max(pose.w, pose.h))
        smallest = max(SMALLEST_SHARE * frame.w, 2 * SMALLEST_SIDE)
        sizes = [
            largest.scaled(SIZE_STEP**-step) for step in range(1 + int(math.log(largest.side / smallest, SIZE_STEP)))
        ]
        return self._forever(frame, [size.turned(heading) for size in sizes for heading in (0, *HEADINGS)])

    def _forever(self, frame: Pose, windows: list[Pose]) -> Iterator[Tile]:
        found = True
        while found:
            found = False
            for window in windows:
                for tile in self._sweep(frame, window, min(max(self._parameters.windows, SURVEY_PIXELS), TILE_PIXELS)):
                    found = True
                    yield tile

    def _sweep(self, frame: Pose, window: Pose, pixels: int) -> Iterator[Tile]:
        cosine, sine = abs(math.cos(window.angle)), abs(math.sin(window.angle))
        w, h = frame.w * cosine + frame.h * sine, frame.w * sine + frame.h * cosine
        area = Pose(frame.x, frame.y, w + 2 * OVERHANG * window.w, h + 2 * OVERHANG * window.h, window.angle)
        tiles = cover(self._scanner, area, window, pixels)
        return (tile for tile in tiles if self._meets(tile, frame)) if window.angle else tiles

    def _meets(self, tile: Tile, frame: Pose) -> bool:
        """A turned grid reaches beyond the frame's corners."""
        across, down = tile.across / self._scanner.columns, tile.down / self._scanner.rows
        x, y, w, h, angle = tile.first.adjusted(across / 2, down / 2)
        cosine, sine = abs(math.cos(angle)), abs(math.sin(angle))
        reach_x, reach_y = w * across * cosine + h * down * sine, w * across * sine + h * down * cosine
        return abs(x - frame.x) < (frame.w + reach_x) / 2 and abs(y - frame.y) < (frame.h + reach_y) / 2


def _upright(pose: Pose) -> Pose:
    """The ferns do not mind a slight lean, and upright tiles are quicker to read."""
    return Pose(*pose[:4]) if abs(pose.angle) < NEARLY_UPRIGHT else pose
