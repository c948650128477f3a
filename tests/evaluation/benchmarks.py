"""Tiny benchmarks on disk. A frame's brightness is its number, so a test can tell which frames were read."""

import cv2
import numpy as np

from edge_tld import Box

LINE = "11,21,30,20\n"
BOX = Box(10, 20, 30, 20)  # the same, counted from 0


def write_images(folder, count, pattern="{:04}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        cv2.imwrite(str(folder / pattern.format(number)), np.full((48, 64, 3), number % 256, np.uint8))


def write_otb(folder, truth=LINE * 4, frames=None):
    write_images(folder / "img", frames or len(truth.splitlines()))
    (folder / "groundtruth_rect.txt").write_text(truth)
    return folder


def write_video(path, pictures):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, pictures[0].shape[1::-1])
    for picture in pictures:
        writer.write(picture)
    writer.release()


def number_of(frame):
    return int(frame.array[0, 0, 0])


def still(frame, box):
    """A tracker that never moves."""
    return lambda frame: box
