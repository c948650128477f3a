import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge_tld.tracking import algebra
from tests.kernels import reference
from tests.kernels.arrays import dirty, floats


@pytest.mark.parametrize(
    ("taps", "stride", "margin", "floor"), [((3, 3), 1, 1, 0), ((4, 4), 2, 0, 0), ((1, 2), 1, 2, algebra.NO_FLOOR)]
)
def test_convolve_fills_only_its_channels_inside_the_margin(random, taps, stride, margin, floor):
    rows, columns, inputs, outputs = 4, 6, int(random.integers(1, 6)), 16
    source = floats(random, (rows - 1) * stride + taps[0], (columns - 1) * stride + taps[1], inputs)
    weights, bias = floats(random, *taps, inputs, outputs), floats(random, outputs)
    target, expected = dirty(2, rows + 2 * margin, columns + 2 * margin, outputs + 3)
    sums = reference.convolve(source, weights, bias, stride)
    expected[margin : margin + rows, margin : margin + columns, 2:-1] = sums.clip(floor)
    algebra.convolve(source, weights, bias, stride, floor, margin, 2, target)
    assert_allclose(target, expected, atol=1e-5)


@pytest.mark.parametrize("count", [1, 4, 5])
def test_solve(random, count):
    slopes, answer = floats(random, count, 20), floats(random, count)
    system = np.column_stack([slopes @ slopes.T, slopes @ slopes.T @ answer])
    algebra.solve(system)
    assert_allclose(system[:, -1], answer, atol=1e-4)
