import itertools

import numpy as np
import pytest

import ufldl_core
from tests import reference
from ufldl_core.kernels.threads import cores
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.geometry import Stiefel


def mixed(sources, random):
    """Ready-cut patches of 4 x 4 that mix 16 sources, and the mixing matrix."""
    mixing = reference.orthonormal(random.normal(size=(16, 16))) * random.uniform(1, 3, 16)
    return (sources @ mixing).reshape(-1, 4, 4, 1), mixing


def train(patches, preset, **settings):
    return ufldl_core.train(patches, preset, layout="nhwc", **settings)


@pytest.mark.parametrize("preset", ["ica", "ica-textbook", "rica"])
def test_ica_recovers_planted_laplace_sources(preset):
    random = np.random.default_rng(1)
    patches, mixing = mixed(random.laplace(size=(20_000, 16)), random)
    run = train(patches, preset, features=16, max_iterations=400)
    assert run.stop_reason.startswith("Converged")
    assert reference.best_matches(run.basis, mixing).min() > 0.99


def test_ica_with_few_features_finds_the_sparse_subspace():
    random = np.random.default_rng(2)
    sources = np.hstack([random.laplace(size=(20_000, 5)), random.normal(size=(20_000, 11))])
    patches, mixing = mixed(sources, random)
    assert reference.best_matches(train(patches, "ica", features=5).basis, mixing[:5]).min() > 0.99


@pytest.mark.slow
def test_isa_recovers_planted_subspaces():
    random = np.random.default_rng(3)
    energies = np.repeat(random.exponential(size=(20_000, 4)), 4, axis=1)
    patches, mixing = mixed(energies * random.normal(size=(20_000, 16)), random)
    run = train(patches, "isa", remove_mean=False)
    # Each filter should respond to the sources of one planted subspace, and its group to the same.
    loads = np.square(reference.unit(run.filters.reshape(16, 16) @ mixing.T)).reshape(4, 4, 4, 4)
    shares = loads.sum(axis=3).mean(axis=1)
    assert shares.max(axis=1).min() > 0.97
    assert sorted(shares.argmax(axis=1)) == [0, 1, 2, 3]


@pytest.mark.slow
def test_tica_recovers_a_planted_map():
    random, groups = np.random.default_rng(4), reference.torus(64, 3)
    sources = (
        random.normal(size=(50_000, 64))
        * (random.exponential(size=(50_000, 64)) ** 3 @ groups) ** 0.5
    )
    mixing = reference.orthonormal(random.normal(size=(64, 64)))
    run = train((sources @ mixing).reshape(-1, 8, 8, 1), "tica", remove_mean=False)
    found = np.abs(reference.unit(run.basis) @ mixing.T).argmax(axis=1)
    overlaps = groups.T @ groups
    neighbours = overlaps == 6
    # On a shuffled grid, neighbours would share 1.1 windows.
    assert overlaps[np.ix_(found, found)][neighbours].mean() > 4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_sparse_coding_recovers_a_planted_overcomplete_dictionary(seed):
    random = np.random.default_rng(seed)
    planted = reference.unit(random.normal(size=(121, 64)))
    codes = random.normal(size=(30_000, 121)) * (random.random((30_000, 121)) < 4 / 121)
    patches = codes @ planted + 0.01 * random.normal(size=(30_000, 64))
    run = train(patches.reshape(-1, 8, 8, 1), "sparse", seed=seed)
    assert np.mean(reference.best_matches(run.basis, planted) > 0.99) >= 0.9


@pytest.mark.parametrize(
    ("preset", "least_order"),
    [("sparse", None), ("topographic", 0.45), ("topographic-large", 0.40)],
)
@pytest.mark.slow
def test_coding_presets_on_the_sample_photographs(preset, least_order):
    run = ufldl_core.train(preset=preset)
    assert run.stop_reason.startswith("Converged")
    np.testing.assert_allclose(np.linalg.norm(run.weights, axis=1), 1, atol=1e-5)
    cosines = np.abs(run.weights @ run.weights.T)
    assert np.triu(cosines, 1).max() < 0.99
    held_out = run.whitening.apply(run.evaluation)
    codes, cost = reference.lasso(run.weights, held_out, 0.3, 100)
    energies = np.mean(codes**2, axis=0)
    assert energies.min() > 0.01 * energies.mean()
    assert cost < 0.8 * reference.lasso(run.snapshots[0].weights, held_out, 0.3, 100)[1]
    if least_order:
        assert reference.order(run.weight_tiles) >= least_order


@pytest.mark.slow
def test_ica_on_the_sample_photographs():
    training = ufldl_core.start(preset="ica")
    while not training.run.stop_reason:
        run = training.step()
    assert run.iteration < 400
    assert np.sum((run.weights @ run.weights.T - np.eye(121)) ** 2) < 1e-23
    patches = training.prepared.patches.astype(float)
    assert run.history["cost"][-1] == pytest.approx(
        reference.ica_cost(run.weights, patches), rel=1e-5
    )
    errors = patches @ run.weights.T @ run.weights - patches
    assert np.sum(errors**2) / len(patches) == pytest.approx(192 - 121, rel=1e-4)
    assert run.history["cost"][-1] < 0.9 * ufldl_core.train(preset="pca").history["cost"][-1]


@pytest.mark.slow
def test_tica_orders_its_map_and_rica_keeps_its_rows_alive():
    assert reference.order(ufldl_core.train(preset="tica").weight_tiles) >= 0.3
    run = ufldl_core.train(preset="rica")
    assert run.weights.shape == (128, 64)
    responses = run.whitening.apply(run.evaluation) @ run.weights.T
    assert responses.var(axis=0).min() > 0.25 * responses.var()
    assert (
        np.triu(np.abs(reference.unit(run.weights) @ reference.unit(run.weights).T), 1).max() < 0.99
    )


def test_textbook_ica_takes_the_textbooks_steps():
    training = ufldl_core.start(preset="ica-textbook", patch_size=4, features=20, patches=3000)
    steps = reference.textbook_ica(training.run.weights, training.prepared.patches.astype(float))
    for weights, size in itertools.islice(steps, 40):
        run = training.step()
        assert run.history["step_size"][-1] == pytest.approx(size)
        np.testing.assert_allclose(run.weights, weights, atol=1e-3)


@pytest.mark.parametrize("pool", [1, 3])
@pytest.mark.slow
def test_textbook_coding_agrees_with_scipy(pool):
    training = ufldl_core.start(
        preset="sparse-textbook", patch_size=5, features=36, pool=pool, patches=2000
    )
    groups = reference.torus(36, pool) if pool > 1 else None
    rounds = reference.textbook_coding(
        training.run.weights, training.prepared.patches, np.random.default_rng(0), groups
    )
    for _ in range(12):
        run, (_, cost) = training.step(), next(rounds)
    assert list(run.terms) == ["residual", "sparsity", "weight"]
    assert run.history["cost"][-1] == pytest.approx(cost, rel=0.03)


@pytest.mark.slow
def test_textbook_coding_stops_after_200_rounds():
    run = ufldl_core.train(
        preset="sparse", solver="textbook", patch_size=3, features=9, patches=100
    )
    assert run.stop_reason == "Reached the limit of 200 iterations."


@pytest.mark.parametrize("preset", ["pca", "dct", "random"])
def test_baselines_are_orthonormal_and_what_they_say(preset):
    run = ufldl_core.train(preset=preset, colour="grey", patch_size=4, patches=2000)
    np.testing.assert_allclose(run.weights @ run.weights.T, np.eye(16), atol=1e-12)
    cosine = np.outer(np.ones(4), np.cos(np.pi * (np.arange(4) + 0.5) / 4))
    assert (reference.best_matches(run.weight_tiles, [cosine])[0] > 0.99999) == (preset == "dct")
    raw = ufldl_core.load_patches(colour="grey", patch_size=4, patches=2000).reshape(2000, 16)
    components = np.linalg.eigh(np.cov(raw.T))[1].T
    assert (reference.best_matches(run.weight_tiles, components).min() > 0.9999) == (
        preset == "pca"
    )


@pytest.mark.parametrize("shape", [(1, 1), (5, 9), (40, 40)])
@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_projection_is_the_polar_factor(shape, scale):
    matrix = scale * np.random.default_rng(5).random(shape)
    with cores():
        np.testing.assert_allclose(
            Stiefel().project(matrix), reference.orthonormal(matrix), atol=1e-9
        )


def test_batches_are_unbiased_and_reach_every_patch():
    random = np.random.default_rng(6)
    patches = (random.normal(size=(3000, 4)) * random.exponential(size=(3000, 1))).astype(
        np.float32
    )
    batches, shares = Batches(patches, random), np.zeros(3000)
    for number in range(1000):
        batch = batches.draw(number, 256)
        np.add.at(shares, batch.rows, batch.sample_weight)
    np.testing.assert_allclose(shares / 1000, 1 / 3000, rtol=0.15)


def test_a_run_without_active_codes_does_not_claim_to_have_converged():
    run = ufldl_core.train(patches=2000, features=16, patch_size=4, sparsity=50)
    assert not ufldl_core.encode(run, patches=500).any()
    assert run.stop_reason.startswith("Stalled")


@pytest.mark.slow
def test_no_direction_collapses_while_a_map_of_filters_anneals():
    shortest = []
    ufldl_core.train(
        preset="tica",
        patch_size=10,
        components=81,
        features=81,
        patches=20_000,
        max_iterations=90,
        on_step=lambda run: shortest.append(np.linalg.norm(run.state["weights"], -2)),
    )
    assert min(shortest) > 0.8
