"""Where the default tracker looks: near the prediction first, and over the whole frame a slice at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from edge_tld.tracking.box import Box
from edge_tld.tracking.detect.scanner import TILE_PIXELS, Scanner, Tile
from edge_tld.tracking.detect.tiling import cover
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.parts import Verdict

LOCAL_AREA = 4.5  # box sides
YOUNG = 10  # frames in which the model has few negatives, and so looks for them on every frame
SURVEY_PIXELS = 3000
SCALES = (1.0, 0.72, 1.0, 1.4, 1.0, 0.52, 1.0, 1.95)  # in turn; the size at which it was lost is the likeliest
OVERHANG = 0.25  # of a window, beyond the frame
SMALLEST_SIDE = 6.0
TILE_COST = 3000  # the fixed cost of a tile, in windows


class SlicedSearch:
    def __init__(self, scanner: Scanner, every: int, budget: int) -> None:
        """While tracking it scans one small tile `every` few frames, and when lost `budget` windows a frame."""
        self._scanner, self._every, self._budget = scanner, every, budget
        self._frames = self._looks = self._turn = 0
        self._survey: Iterator[Tile] = iter(())
        self._sweeps: dict[float, Iterator[Tile]] = {}

    def tiles(self, picture: Picture, verdict: Verdict, predicted: Box) -> list[Tile]:
        self._frames += 1
        if verdict.box is None and self._budget < TILE_PIXELS:  # too little for both in one frame
            return self._slice(picture, predicted) if self._frames % 3 else self._local(picture, predicted)
        if verdict.box is None:
            return self._local(picture, predicted) + self._slice(picture, predicted)
        self._sweeps.clear()
        if verdict.doubtful:
            return self._local(picture, predicted)
        if self._frames > YOUNG and self._frames % self._every:
            return []
        self._looks += 1
        return self._local(picture, verdict.box) if self._looks % 2 else self._next_survey(picture, verdict.box)

    def _local(self, picture: Picture, box: Box) -> list[Tile]:
        reach = (LOCAL_AREA - 1) * box.side
        area = Box.around(*box.centre, box.w + reach, box.h + reach).intersection(_reachable(picture, box))
        return list(itertools.islice(cover(self._scanner, area, box), 1))

    def _next_survey(self, picture: Picture, box: Box) -> list[Tile]:
        """The next piece of the rest of the frame, where the N-expert finds look-alikes."""
        if tile := next(self._survey, None):
            return [tile]
        self._survey = cover(self._scanner, picture.bounds, box, SURVEY_PIXELS)
        return list(itertools.islice(self._survey, 1))

    def _slice(self, picture: Picture, predicted: Box) -> list[Tile]:
        tiles: list[Tile] = []
        finished: set[float] = set()
        budget = self._budget
        while budget > 0 and len(finished) < len(set(SCALES)):
            scale = SCALES[self._turn % len(SCALES)]
            self._turn += 1
            if scale in finished:
                continue
            if scale not in self._sweeps:
                self._sweeps[scale] = self._sweep(picture, predicted, scale)
            if tile := next(self._sweeps[scale], None):
                tiles.append(tile)
                budget -= tile.across * tile.down + TILE_COST
            else:
                del self._sweeps[scale]
                finished.add(scale)
        return tiles

    def _sweep(self, picture: Picture, predicted: Box, scale: float) -> Iterator[Tile]:
        window = predicted.scaled(scale)
        if scale < 1 and window.side < SMALLEST_SIDE:
            return iter(())
        return cover(self._scanner, _reachable(picture, window), window, min(self._budget, TILE_PIXELS))


def _reachable(picture: Picture, window: Box) -> Box:
    x, y = OVERHANG * window.w, OVERHANG * window.h
    return Box(-x, -y, picture.width + 2 * x, picture.height + 2 * y)
