"""After training, `python -m tools.train.reference` stores PyTorch's new answers."""

from importlib import resources
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge_tld import Frame
from edge_tld.tracking import networks
from edge_tld.tracking.features.picture import IN_VIEW
from edge_tld.tracking.networks import crop, layers, refiner
from edge_tld.tracking.networks.fitter import Fitter
from edge_tld.tracking.snapshot import VIEW, VIEW_SHAPE
from tests.kernels import reference
from tests.kernels.arrays import dirty, floats, octets

with np.load(Path(__file__).with_name("pytorch.npz")) as arrays:
    PYTORCH = dict(arrays)
each_view = pytest.mark.parametrize("case", range(4), ids=["moved", "another", "noise", "flat"])


def chance(odds):
    return 1 / (1 + np.exp(-odds))


@pytest.fixture(scope="module")
def template():
    return refiner.Refiner().template(PYTORCH["template"])


@each_view
def test_the_refiner_answers_as_pytorch_does(template, case):
    network, outputs = refiner.Refiner(), PYTORCH["refiner"][case]
    offsets, spreads, same, covered = network.compare(network.describe(PYTORCH["views"][case]), template)
    assert_allclose(offsets, 0.2 * outputs[:4], atol=1e-4)
    assert_allclose(spreads, np.exp(outputs[4:8] - 3), rtol=1e-3)
    assert (same, covered) == pytest.approx((outputs[8], chance(outputs[9])), abs=1e-3)


@each_view
def test_the_fitter_answers_as_pytorch_does(case):
    outputs = PYTORCH["fitter"][case]
    pose, overlap = Fitter().guess(Frame.i420(PYTORCH["views"][case], (VIEW, VIEW)), IN_VIEW)
    assert_allclose(pose, IN_VIEW.adjusted(*0.5 * outputs[:4]), atol=0.02)  # pixels; the weights have 16 bits
    assert overlap == pytest.approx(chance(outputs[4]), abs=1e-4)


def test_the_weights_are_under_a_megabyte_and_load_without_pickle():
    files = [file for file in resources.files(networks).iterdir() if file.name.endswith(".npz")]
    assert len(files) == 2
    assert sum(len(file.read_bytes()) for file in files) < 1e6
    for file in files:
        with np.load(file, allow_pickle=False) as weights:
            assert all(array.dtype.kind == "f" and np.isfinite(array).all() for array in weights.values())


@pytest.mark.parametrize("levels", [1, 256])
def test_normalise_view_and_box_contrast(random, levels):
    view = octets(random, *VIEW_SHAPE) & (levels - 1)
    assert_allclose(crop.normalise_view(view), reference.normalise_view(view), atol=1e-3)
    assert crop.box_contrast(view) == pytest.approx(np.hypot(view[12:52, 12:52].std(), 2), rel=1e-4)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def test_a_chain_is_its_layers_in_turn(random):
    weights, plan = layers.weights_of("refiner"), [("body.1", 1, 1), ("head.0", 2, 0), ("head.1", 1, 0)]
    source = expected = floats(random, 10, 10, 32)
    for name, stride, margin in plan:
        expected = reference.convolve(expected, weights[f"{name}.weights"], weights[f"{name}.bias"], stride).clip(0)
        expected = np.pad(expected, [(margin, margin)] * 2 + [(0, 0)])
    layers.forward(layers.chain_of("refiner", 10, *(layers.Layer(*one) for one in plan)), source, result := dirty(64))
    assert_allclose(result, expected.ravel(), atol=1e-3 * expected.max())


def test_attend(random):
    grid, known = (refiner.CELLS, refiner.CELLS), unit(floats(random, 24, refiner.KEY_SIZE))
    keys = unit(known[random.integers(24, size=grid)] + floats(random, *grid, refiner.KEY_SIZE) / 5)
    cells, values = floats(random, *grid, refiner.FEATURES), floats(random, 24, refiner.READ)
    values[:, 0] = 1
    maps = dirty(18, 18, refiner.FEATURES + refiner.READ)
    refiner.attend(
        refiner.Features(cells, keys), refiner.Template(known.T.copy()[None, None], values[None, None]), maps
    )
    assert_allclose(maps, reference.attend(cells, keys, known.T, values), atol=1e-4)
