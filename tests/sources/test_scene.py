from itertools import groupby

import cv2
import numpy as np
import pytest

from edge_tld.sources.scene import Scene
from edge_tld.tracking.box import Box


@pytest.fixture(scope="module")
def scene():
    return Scene()


def orange(picture):
    """The pixels of the target's paint, which nothing else in the scene has."""
    return cv2.inRange(picture, (20, 50, 200), (70, 100, 255))


def test_a_seed_gives_one_scene(scene):
    np.testing.assert_array_equal(scene.frame(7), Scene(seed=0).frame(7))
    assert not np.array_equal(scene.frame(7), Scene(seed=1).frame(7))


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (480, 640), (1280, 720), (3840, 2160)])
def test_the_truth_is_where_the_target_is_drawn(size):
    scene = Scene(size)
    for index in (0, 90, 240, 400):
        picture = scene.frame(index)
        assert picture.shape == (size[1], size[0], 3)
        assert scene.truth(index).overlap(Box(*cv2.boundingRect(orange(picture)))) > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_the_target_is_hidden_once_and_leaves_once(seed):
    scene = Scene(seed=seed)
    spells = [list(indices) for _, indices in groupby(range(scene.length), lambda index: scene.truth(index) is None)]
    _, hidden, _, outside, _ = spells
    assert scene.truth(outside[0] - 1).centre[0] > 640
    for spell in (hidden, outside):
        assert len(spell) > 30
        assert not orange(scene.frame(spell[len(spell) // 2])).any()


def test_the_target_changes_size(scene):
    sides = [box.side for index in range(scene.length) if (box := scene.truth(index))]
    assert max(sides) > 1.5 * min(sides)


def test_the_loop_joins_onto_itself(scene):
    def change(index):
        return cv2.absdiff(scene.frame(index), scene.frame(index + 1)).mean()

    last = scene.length - 1
    assert change(last) < 1.1 * max(change(last - 1), change(0))
    assert scene.truth(last).distance(scene.truth(last + 1)) < 2
