"""The machine code of each operation does what its NumPy body says."""

import numba
import numpy as np
import pytest

from sweep.core.compiling import lanes as ln
from sweep.core.compiling.lanes import LANES
from sweep.core.compiling.vectors import add_multiple, aligned_zeros, dot, multiply


def every_operation(values, places, out):
    left, right = ln.load_padded(values, (0, 0)), ln.load_padded(values, (1, 1))
    bits = ln.above(left, right)
    results = (
        ln.add_product(left, right, 0.5) - abs(left) / right * -left,
        ln.where(bits, left, 7.0),
        ln.where(ln.at_least(left, right), 1.0, 0.0),
        ln.greater(left, right),
        ln.lesser(left, right),
        ln.totals(values.ravel(), 25),
        ln.gather(values[2], places, 1),
        ln.repeated(ln.total(left)),
        ln.repeated(ln.count_bits(bits) + 0.1 * ln.lowest_bit(bits | 128)),
        ln.load(values, 90, 2.0) + ln.load(values, 9, 0.0),
        ln.load(values, (2, 7), -3.0),
    )
    for row in range(len(results)):
        ln.store_padded(out, (row, 0), results[row])
    ln.add_padded(out, (0, 1), right)
    ln.transpose(out.ravel(), 5, 43)
    ln.scatter(out[11], places, 1, left)
    ln.store(out, (12, 9), right)
    ln.store(out, (13, 16), right)


def test_compiled_operations_equal_their_definitions():
    rng, machine_code = np.random.default_rng(0), numba.njit(error_model="numpy")(every_operation)
    for trial in range(40):
        values, places = rng.standard_normal((8, 12)), rng.permutation(12).astype(np.uint64)
        values[1, 1] = values[0, 0]
        values[trial % 2, 3] = [0.0, -0.0, np.nan, np.inf, 1.0][trial % 5]
        expected, found = np.zeros((2, 15, 12))
        with np.errstate(all="ignore"):
            every_operation(values, places, expected)
        machine_code(values, places, found)
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-14)
        assert not found[13:].any()  # a store ends with its row


@numba.njit
def with_vectors(vector, change):
    add_multiple(vector, 2.0, change)
    return dot(vector, change), aligned_zeros(len(vector))


@pytest.mark.parametrize("size", [*range(10), 31])
def test_vectors_of_any_length_leave_their_neighbours_alone(size):
    room = np.full((2, size + 2 * LANES), np.nan)
    vector, change = room[0, LANES:-LANES], room[1, LANES:-LANES]
    vector[:], change[:] = 1, np.arange(size)
    product, zeros = with_vectors(vector, change)
    assert product == (1 + 2 * change) @ change
    assert np.isnan(room).sum() == 4 * LANES
    assert zeros.tolist() == [0] * size
    assert not size or zeros.ctypes.data % 64 == 0


@numba.njit
def product_of(left, right, product):
    multiply(left, right, product)


@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 32, 5), (7, 3, 19), (13, 9, 8), (90, 30, 20)])
def test_a_product_of_any_shape_stays_within_its_matrix(shape):
    (rows, depth, columns), rng = shape, np.random.default_rng(0)
    left, right = rng.standard_normal((rows, depth)), rng.standard_normal((depth, columns))
    room = np.full((rows + 4, columns), np.nan)
    product_of(left, right, room[:rows])
    np.testing.assert_allclose(room[:rows], left @ right, atol=1e-12)
    assert np.isnan(room[rows:]).all()
