"""The tracker's time over sizes, formats, targets and presets: python -m tools.wide_timing [PRESET...]

Each case follows the generated scene while a second tracker searches the same frames for a target that is not
there. The cases take turns of ten frames, so that the machine's noise falls on all alike. Times are the thread's
own processor time in ms (mean; worst), and leave out the first second, in which a tracker learns faster.
"""

import functools
import sys
import time
from typing import NamedTuple

import cv2
import numpy as np

from edge_tld import Box, Frame, Tracker, TrackerConfig, fit_box
from edge_tld.evaluation.tables import markdown
from edge_tld.profiling.feed import absent_target, as_csi
from edge_tld.sources.scene import Scene
from edge_tld.tracking.config import PRESETS

FRAMES, UNCOUNTED, TURN = 130, 30, 10  # the target is in plain view for all of these
VGA, UHD = (640, 480), (3840, 2160)
FORMATS = {"yuv420": as_csi, "bgr": Frame, "grey": lambda picture: Frame(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))}
HALF = "half"
HEADING = ("Preset", "Frame", "Target, pixels", "`fit_box`", "`init`", "Tracking", "Searching", "Frames held")


class Case(NamedTuple):
    size: tuple[int, int] = VGA
    format: str = "yuv420"
    target: int | str | None = None  # its width in pixels, or half of the frame's; None for the scene's own
    preset: str = "edge"


def cases(presets):
    """The first preset gets every case, and the others only two sizes of frame."""
    first, *others = presets
    own = [Case(size) for size in (VGA, (320, 240), (1280, 720), (1920, 1080), UHD)]
    own += [Case(size, format) for size in (VGA, UHD) for format in ("bgr", "grey")]
    own += [Case(size, target=target) for size in (VGA, UHD) for target in (10, HALF)]
    return [case._replace(preset=first) for case in own] + [
        Case(size, preset=preset) for preset in others for size in (VGA, UHD)
    ]


scene_of = functools.cache(Scene)


def view_of(case):
    return case.size, case.target == HALF


@functools.lru_cache(maxsize=1)
def pictures(size, close_up, start):
    """A turn's BGR pictures, each with the pickup's box. A close-up is enlarged about it, to half of the width."""
    scene, turn = scene_of(VGA if close_up else size), []
    for index in range(start, start + TURN):
        picture, box = scene.frame(index), scene.truth(index)
        if close_up:
            zoom, (x, y) = size[0] / 2 / box.w, box.centre
            matrix = np.array([[zoom, 0, size[0] / 2 - zoom * x], [0, zoom, size[1] / 2 - zoom * y]])
            picture = cv2.warpAffine(picture, matrix, size)
            box = Box.around(size[0] / 2, size[1] / 2, zoom * box.w, zoom * box.h)
        turn.append((picture, box))
    return turn


def timed(call, *arguments):
    started = time.thread_time()
    result = call(*arguments)
    return 1000 * (time.thread_time() - started), result


class Runner:
    def __init__(self, case):
        self.case, self.fits, self.inits, self.followed, self.searched = case, [], [], [], []
        self.follower, self._searcher, self._spare = (Tracker(TrackerConfig.preset(case.preset)) for _ in range(3))

    def take_turn(self, start):
        turn = pictures(*view_of(self.case), start)
        frames, box = [FORMATS[self.case.format](picture) for picture, _ in turn], turn[0][1]
        if isinstance(self.case.target, int):
            box = Box.around(*box.centre, self.case.target, self.case.target)
        if start == 0:
            box = self._with_contrast(frames[0], box)
            self.follower.init(frames[0], box)
            self._searcher.init(*absent_target(frames[0], box))
            self._searcher.forget_position()
        self.fits.append(timed(fit_box, frames[0], box.centre)[0])
        self.inits.append(timed(self._spare.init, frames[0], self._with_contrast(frames[0], box))[0])
        self.followed += [timed(self.follower.update, frame) for frame in frames]
        for frame in frames:
            milliseconds, result = timed(self._searcher.update, frame)
            self.searched.append(milliseconds)
            if result.box:
                self._searcher.forget_position()

    def _with_contrast(self, frame, box):
        """The box, or the first to its right that can be selected: ten pixels of a large picture may be plain."""
        for step in range(100):
            try:
                return self._spare.init(frame, box.moved(step * box.w / 2, 0)).box
            except ValueError:
                continue
        raise ValueError(f"nothing to select in {self.case}")

    @property
    def tracking(self):
        return [milliseconds for milliseconds, result in self.followed[UNCOUNTED:] if result.box]

    def row(self):
        size, format, target, preset = self.case
        tracking, lost = self.tracking or [np.nan], self.searched[UNCOUNTED:]
        width = {None: round(scene_of(size).truth(0).w), HALF: size[0] // 2}.get(target, target)
        starting = (f"{np.median(milliseconds):.0f}" for milliseconds in (self.fits, self.inits))
        return [
            *(f"`{preset}`", f"{size[0]}x{size[1]} {format}", str(width), *starting),
            *(f"{np.mean(milliseconds):.2f}; {max(milliseconds):.1f}" for milliseconds in (tracking, lost)),
            f"{len(self.tracking) / (FRAMES - UNCOUNTED):.0%}",
        ]


def main():
    cv2.setNumThreads(0)
    runners = [Runner(case) for case in cases(sys.argv[1:] or PRESETS)]
    for start in range(0, FRAMES, TURN):
        for runner in sorted(runners, key=lambda runner: view_of(runner.case)):  # so that each view is drawn once
            runner.take_turn(start)
    print(markdown(HEADING, [runner.row() for runner in runners]))


if __name__ == "__main__":
    main()
