"""The compiled operations against their own NumPy, and the calls between Python and kernels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edge_tld.tracking import lanes
from edge_tld.tracking.algebra import solve
from edge_tld.tracking.box import Pose
from edge_tld.tracking.kernel import INTERPRETED, Bytes, Floats, Floats2, Ints, f32, kernel, scratch, shaped
from tests.kernels.arrays import dirty, floats, octets


def on_floats(values: Floats, start: int, result: Floats) -> tuple[float, float, float]:
    one, other = lanes.load(values, start), lanes.load(values, start + 9)
    lanes.store(result, 1, lanes.maximum(2 * one - other, 0) / lanes.root(lanes.minimum(one * one, other * other) + 1))
    lanes.store(result, 9, lanes.where((one > other) | (one < -0.5), lanes.pair_sums(one, other), lanes.ramp()))
    lanes.store(result, 17, lanes.load_rows(values, start, 3) * lanes.repeat_rows(other) + lanes.splat(f32(3), 64))
    lanes.store_within(result, len(result) - start, lanes.lookup(values, (one * 9 + 10).astype(np.int32)))
    return lanes.total(one), lanes.least(one), lanes.greatest(one)


def on_integers(values: Bytes, places: Bytes, result: Ints) -> int:
    table, signed = lanes.load(values, 3, 16), lanes.load(values, 0).astype(np.int8).astype(np.int32)
    lanes.store(result, 0, lanes.shuffle(table, lanes.load(places, 0, 16)))
    lanes.store(result, 16, lanes.shuffle(table, lanes.load(places, 0, 32)))
    lanes.store(result, 48, lanes.running_sums(signed, signed * 3))
    lanes.store(result, 56, lanes.where(signed >= 5, signed << 2, lanes.minimum(signed, -7)) & 0x3FC)
    lanes.store(result, 64, lanes.where(table > 100, table >> 1, lanes.maximum(table, 50)))
    lanes.store(result, 80, lanes.lookup_words(values, signed & 15))
    lanes.store_within(result, len(result) - 5, table)
    return lanes.least(signed) + lanes.total(signed)


compiled_floats, compiled_integers = kernel(on_floats), kernel(on_integers)


def test_floats(random):
    values, start, (ours, expected) = floats(random, 50), int(random.integers(1, 8)), dirty(2, 100)
    assert compiled_floats(values, start, ours[:95]) == pytest.approx(on_floats(values, start, expected[:95]), abs=1e-5)
    assert_allclose(ours, expected, atol=1e-5)


def test_integers(random):
    values, (ours, expected) = octets(random, 20), dirty(2, 100, dtype=np.int32)
    places = random.choice([*range(16), lanes.NOWHERE, lanes.NOWHERE], 32).astype(np.uint8)
    assert compiled_integers(values, places, ours[:97]) == on_integers(values, places, expected[:97])
    assert_array_equal(ours, expected)


@kernel
def quotient(pose: Pose, inverse: bool, system: Floats2) -> tuple[float, int]:
    small = shaped(scratch(8, np.float32), (1, 2))
    small[0, 0], small[0, 1] = (pose.x, pose.w) if inverse else (pose.w, pose.x)
    solve(small)
    system[0, 0] = small[0, 1]
    return small[0, 1], len(system)


def test_a_kernel_takes_any_numbers_and_calls_another():
    assert quotient(Pose(3, 0, np.float32(4), 0.0), False, system := dirty(5, 2)) == (0.75, 5)
    assert system[0, 0] == 0.75
    assert quotient(Pose(2, 0, 4, 0), np.True_, system) == (2, 5)


@pytest.mark.skipif(INTERPRETED, reason="only machine code could be harmed")
def test_a_kernel_refuses_what_its_annotations_do_not_describe():
    pose, good = Pose(1, 1, 1, 1), dirty(4, 4)
    read_only = np.frombuffer(good.tobytes(), np.float32).reshape(4, 4)
    for array in (good[0], good.T, good[:, ::2], good.astype(np.int32), good.tolist(), read_only, None):
        with pytest.raises(TypeError, match="quotient"):
            quotient(pose, True, array)
    for arguments in ((pose, True), (pose[:4], True, good), (list(pose), True, good), (Pose(1, "1", 1, 1), True, good)):
        with pytest.raises(TypeError, match="quotient"):
            quotient(*arguments)
