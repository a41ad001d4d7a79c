"""What kernels are built from: lanes, pieces, allocation and products."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from numba import config, get_thread_id
from numba.core.runtime import _nrt_python, rtsys

from ufldl_core.kernels import threads
from ufldl_core.kernels.arrays import add_squares, dot, empty, zeros
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange

pytestmark = pytest.mark.slow


@parallel
def count_visits(visits):
    for lane in prange(len(visits)):
        visits[lane] += 1


@serial
def multiplied(left, right):
    return dot(left, right)


@parallel
def multiply(factors, fresh, given):
    for _ in prange(1):
        dot(factors[0], factors[1], given)
        found = multiplied(factors[0], factors[1])
        for i in range(found.shape[0]):
            for j in range(found.shape[1]):
                fresh[i, j] = found[i, j]


@parallel
def allocate(rows, facts):
    for lane in prange(len(facts)):
        dirty = empty(5 * rows, np.float32)
        dirty[-1] = 1
        clean = zeros((rows, np.int32(5)), np.float32)
        facts[lane, 0], facts[lane, 1] = clean.ctypes.data % 64, clean[-1, -1]


@parallel
def square(rows, total):
    for _ in prange(1):
        add_squares(total, rows)


@pytest.mark.parametrize("cores", [1, None])
@pytest.mark.parametrize("lanes", [0, 1, 3, 100_000])
def test_every_lane_is_run_once(lanes, cores):
    with threads.cores(cores):
        count_visits(visits := np.zeros(lanes))
    assert (visits == 1).all()


def test_launches_from_two_threads_take_turns():
    visits = np.zeros((200, 5000))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count_visits, visits))
    assert (visits == 1).all()


@pytest.mark.parametrize(
    ("dtype", "orders"), [("f4", "CC"), ("f4", "CF"), ("f4", "FC"), ("f8", "FF")]
)
def test_products_match_numpy_at_any_size(dtype, orders, capfd):
    random = np.random.default_rng(0)
    for rows, inner, columns in product((0, 1, 5), (0, 1, 7), (0, 1, 3)):
        left = np.array(random.normal(size=(rows, inner)), dtype, order=orders[0])
        right = np.array(random.normal(size=(inner, columns)), dtype, order=orders[1])
        results = np.full((2, rows, columns), np.nan, dtype)
        multiply((left, right), *results)
        np.testing.assert_allclose(results, [left @ right] * 2, atol=1e-5)
    assert capfd.readouterr() == ("", "")  # where BLAS complains


def test_squares_are_added_to_the_lower_triangle():
    rows, total = np.random.default_rng(0).normal(size=(9, 4)), np.ones((4, 4))
    square(rows, total)
    np.testing.assert_allclose(total, 1 + np.tril(rows.T @ rows))


def test_an_error_in_a_lane_reaches_the_caller():
    matrix = np.ones((2, 3), np.float32)
    with pytest.raises(ValueError, match="shapes"):
        multiply((matrix, matrix), matrix, matrix)
    with pytest.raises(MemoryError):
        allocate(1 << 55, np.ones((8, 2)))


def test_zeros_are_clear_and_aligned():
    allocate(30, facts := np.ones((8, 2)))
    assert not facts.any()
    assert zeros((3, 5), np.float32).ctypes.data % 64 == 0


def test_kernels_free_what_they_allocate():
    def count_blocks_after_a_launch():
        multiply((matrix, matrix), np.empty_like(matrix), np.empty_like(matrix))
        allocate(30, np.ones((8, 2)))
        counts = rtsys.get_allocation_stats()
        return counts.alloc, counts.alloc - counts.free

    matrix = np.ones((3, 3), np.float32)
    _nrt_python.memsys_enable_stats()
    try:
        first, second = count_blocks_after_a_launch(), count_blocks_after_a_launch()
    finally:
        _nrt_python.memsys_disable_stats()
    assert second[0] > first[0]
    assert second[1] == first[1]


@parallel
def note_threads(seen):
    for lane in prange(len(seen)):
        seen[lane] = get_thread_id()


@pytest.mark.skipif(config.NUMBA_NUM_THREADS < 2, reason="needs two threads")
def test_lanes_are_shared_among_as_many_threads_as_are_asked_for():
    def count_threads(cores):
        with threads.cores(cores):
            note_threads(seen := np.empty(200_000, int))
        return len(np.unique(seen))

    assert count_threads(1) == 1
    assert any(count_threads(2) == 2 for _ in range(2000))  # On a busy machine, one may come late.
