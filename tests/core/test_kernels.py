import numpy as np
import pytest

from tests import reference
from ufldl_core.kernels import adam, sums
from ufldl_core.kernels.atom_update import Motion, Stride, move_atoms
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.coding import code
from ufldl_core.kernels.moments import mean_and_covariance, transform_in_place
from ufldl_core.kernels.penalty import make_penalty
from ufldl_core.kernels.products import product
from ufldl_core.kernels.responses import response_cost
from ufldl_core.kernels.smooth_codes import feature_cost
from ufldl_core.kernels.threads import cores
from ufldl_core.settings import Settings
from ufldl_core.solvers.groups import make_groups

random = np.random.default_rng(0)
DENSE = random.random((7, 25))
GROUPS = {
    "identity": ([], None),
    "torus": (make_groups(Settings(features=25, pool=3)).factors, reference.torus(25, 3)),
    "wide torus": (make_groups(Settings(features=25, pool=4)).factors, reference.torus(25, 4)),
    "subspaces": (
        make_groups(Settings(features=25, pool=5, groups="subspaces")).factors,
        np.kron(np.eye(5), np.ones(5)),
    ),
    "dense": ([DENSE], DENSE),
}


@pytest.fixture(autouse=True)
def _launching():
    with cores():
        yield


@pytest.mark.parametrize("count", [1, 17, 700, 5001])
@pytest.mark.parametrize("groups", GROUPS)
def test_response_cost_is_the_formula(groups, count):
    factors, matrix = GROUPS[groups]
    patches, weights = random.laplace(size=(count, 30)), random.normal(size=(25, 30))
    found = response_cost(weights, Batch.evenly(patches), make_penalty(factors, 0.01, float))
    cost, slopes = reference.penalty(patches @ weights.T, 0.01, matrix)
    assert found.cost == pytest.approx(cost / count, rel=1e-12)
    np.testing.assert_allclose(found.gradient, slopes.T @ patches / count, atol=1e-11)


def test_curvature_is_picards():
    patches, weights = random.laplace(size=(900, 6)), random.normal(size=(4, 6))
    y = patches @ weights.T
    expected = (0.02 / (y**2 + 0.02) ** 1.5 - y**2 / np.sqrt(y**2 + 0.02)).mean(axis=0)
    found = response_cost(weights, Batch.evenly(patches), make_penalty([], 0.02, float))
    np.testing.assert_allclose(found.curvature, expected)


@pytest.mark.parametrize("groups", GROUPS)
@pytest.mark.slow
def test_feature_cost_is_the_formula(groups):
    factors, matrix = GROUPS[groups]
    codes, atoms, patches = (random.normal(size=size) for size in [(130, 25), (25, 9), (130, 9)])
    residual, total, gradient = feature_cost(
        codes, atoms, patches, make_penalty(factors, 0.01, float), 0.3
    )
    errors, (penalty, slopes) = codes @ atoms - patches, reference.penalty(codes, 0.01, matrix)
    assert (residual, total) == pytest.approx((np.sum(errors**2), penalty))
    np.testing.assert_allclose(gradient, 2 * errors @ atoms.T + 0.3 * slopes, atol=1e-10)


@pytest.mark.parametrize("features", [3, 64, 70])
def test_l1_codes_are_optimal_and_their_statistics_right(features):
    atoms = reference.unit(random.normal(size=(features, 20)))
    patches = random.laplace(size=(333, 20)).astype(np.float32)
    plain = make_penalty([], 0, np.float32)
    found = code(atoms, Batch.evenly(patches), plain, 0.8, precision=0, steps=0, keep="residuals")
    codes, best = reference.lasso(atoms, patches.astype(float), 0.8, 2000)
    assert found.residual + 0.8 * found.penalty == pytest.approx(best, rel=1e-4)
    assert np.mean((found.codes == 0) == (codes == 0)) > 0.99
    np.testing.assert_allclose(found.residuals, patches - found.codes @ atoms, atol=1e-4)


@pytest.mark.parametrize("features", [2, 70])
def test_a_step_of_the_atoms_is_the_formula(features):
    def tangent(rows):
        return rows - np.sum(rows * atoms, axis=1, keepdims=True) * atoms

    atoms = reference.unit(random.normal(size=(features, 20)))
    velocity, energy = random.normal(size=atoms.shape), random.random(features)
    codes, residuals = random.normal(size=(99, features)), random.normal(size=(99, 20)) / 4
    weights = random.random(99) / 50
    motion = Motion(*(each.astype(np.float32) for each in (atoms, velocity, energy)))
    batch = (each.astype(np.float32) for each in (codes, residuals, weights))
    found = move_atoms(motion, *batch, Stride(rate=0.3, turn=0.2, momentum=0.5))

    energy = 0.8 * energy + 0.2 * weights @ codes**2
    scales = (energy + 0.02 * energy.mean())[:, None]
    gradient = tangent(-(codes.T * weights) @ residuals)
    spin = (gradient @ atoms.T - atoms @ gradient.T) / (scales + scales.T)
    gradient = gradient / scales + 0.2 * reference.unit(tangent(spin @ atoms))
    velocity = 0.5 * tangent(velocity) + gradient
    expected = (reference.unit(atoms - 0.3 * (gradient + 0.5 * velocity)), velocity, energy)
    for ours, truth in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, truth, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("size", [16, 9])  # with the Gram matrix, and without
def test_grouped_codes_make_the_gradient_vanish(size):
    factors, matrix = GROUPS["torus"]
    atoms = reference.unit(random.normal(size=(25, size)))
    patches = random.laplace(size=(100, size)).astype(np.float32)
    penalty = make_penalty(factors, 0.01, np.float32)
    found = code(atoms, Batch.evenly(patches), penalty, 0.2, precision=0, steps=500, keep="codes")
    total, slopes = reference.penalty(found.codes, 0.01, matrix)
    assert np.abs(2 * (found.codes @ atoms - patches) @ atoms.T + 0.2 * slopes).max() < 2e-3
    assert found.penalty == pytest.approx(total / 100, rel=1e-5)


def test_guided_codes_are_the_guides_and_pay_the_real_penalty():
    factors, matrix = GROUPS["torus"]
    atoms = reference.unit(random.normal(size=(25, 16)))
    batch = Batch.evenly(random.laplace(size=(100, 16)).astype(np.float32))
    real, guide = (make_penalty(each, 0.01, np.float32) for each in (factors, []))
    options = {"precision": 0, "steps": 9, "keep": "codes"}
    found = code(atoms, batch, real, 0.2, guide=guide, **options)
    np.testing.assert_array_equal(found.codes, code(atoms, batch, guide, 0.2, **options).codes)
    total = reference.penalty(found.codes, 0.01, matrix)[0]
    assert found.penalty == pytest.approx(total / 100, rel=1e-5)


def test_a_features_group_is_the_window_centred_on_it():
    assert sorted(make_groups(Settings(features=25, pool=3)).members(0)) == [
        0,
        1,
        4,
        5,
        6,
        9,
        20,
        21,
        24,
    ]
    assert make_groups(Settings(features=12, pool=4, groups="subspaces")).members(6) == [4, 5, 6, 7]


@pytest.mark.parametrize("rows", [1, 15, 129, 600])
def test_products_of_every_layout(rows):
    left, right = random.normal(size=(rows, 9)), random.normal(size=(9, 70))
    for a, b in [
        (left, right),
        (np.asfortranarray(left), np.asfortranarray(right)),
        (left, right[:, ::2]),
        (np.asfortranarray(left), right),
    ]:
        np.testing.assert_allclose(product(a, b), a @ b, atol=1e-12)


def test_covariance_survives_a_large_offset():
    patches = (60_000 + random.integers(0, 4, (9001, 12))).astype(np.float32)
    mean, covariance = mean_and_covariance(patches)
    np.testing.assert_allclose(mean, patches.mean(axis=0, dtype=float))
    np.testing.assert_allclose(covariance, np.cov(patches.T.astype(float), bias=True), atol=1e-12)


@pytest.mark.parametrize("width", [5, 12])
def test_transform_in_place(width):
    patches, mean = random.random((3000, 12), np.float32), random.random(12)
    matrix = random.normal(size=(width, 12))
    expected, result = (patches - mean) @ matrix.T, transform_in_place(patches, mean, matrix)
    np.testing.assert_allclose(result, expected, atol=1e-5)
    assert np.shares_memory(result, patches)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (300, 300)])
@pytest.mark.parametrize("order", "CF")
def test_a_combination_is_the_formula(shape, order):
    first, second = random.normal(size=shape), np.asarray(random.normal(size=shape), order=order)
    found, norm = sums.combine(0.3, first, -2, second)
    np.testing.assert_allclose(found, 0.3 * first - 2 * second, atol=1e-14)
    assert norm == pytest.approx(np.linalg.norm(found))


@pytest.mark.parametrize("shape", [(5,), (131, 257)])
def test_partial_sums_start_at_zero_and_add_up(shape):
    partial_sums = sums.zeroed_lanes(5, np.ones(shape, np.float32))
    assert partial_sums.shape == (5, *shape)
    assert not partial_sums.any()
    partial_sums += random.normal(size=partial_sums.shape)
    np.testing.assert_allclose(sums.add_lanes(partial_sums), partial_sums.sum(axis=0), atol=1e-5)


def test_adams_step_is_the_formula():
    gradient, velocity, squares = random.normal(size=(3, 1001, 1))
    moved = adam.step(gradient, velocity, squares**2, rate=0.1, momentum=0.9, memory=0.99)
    velocity, squares = 0.9 * velocity + 0.1 * gradient, 0.99 * squares**2 + 0.01 * gradient**2
    move = 0.1 * (0.9 * velocity + 0.1 * gradient) / np.sqrt(squares)
    np.testing.assert_allclose(moved, (move, velocity, squares), rtol=1e-9)
