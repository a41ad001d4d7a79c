"""The inside of a step, the objective and the marks, against plain NumPy."""

import numpy as np
import pytest

import ufldl_core
from tests.paths import RELEASE
from ufldl_core.analysis.objective import describe_objective
from ufldl_core.analysis.schedule import Mark, choose_labelled, find_marks, step_sizes
from ufldl_core.analysis.stepping import trace_step
from ufldl_core.models.custom import CustomModel
from ufldl_core.models.registry import MODELS
from ufldl_core.runs.driver import finish
from ufldl_core.solvers.descent import Descent

PICTURE = np.load(RELEASE / "picture.npy")
SMALL = {"patch_size": 5, "patches": 1200, "features": 16}


def after(count, preset, **values):
    training = ufldl_core.start(PICTURE, preset, **SMALL | values)
    for _ in range(count):
        training.step()
    return training


def traced(training, iteration=None):
    return trace_step(training.run, training.prepared.patches, iteration)


def penalty(codes, run):
    return np.sqrt(run.settings.smoothing + codes**2 @ run.groups.matrix.T).sum(axis=-1)


def project(matrix):
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


@pytest.mark.parametrize(
    "preset", ["ica", "ica-textbook", "tica", "rica", "sparse", "topographic", "sparse-textbook"]
)
def test_the_traced_step_is_the_one_that_training_takes(preset):
    training, untraced = after(3, preset), after(4, preset)
    trace = traced(training)
    assert trace.story
    np.testing.assert_array_equal(trace.after, training.step().state["weights"])
    np.testing.assert_array_equal(trace.after, untraced.run.state["weights"])


@pytest.mark.slow
def test_the_textbook_search_is_armijos():
    training = after(25, "ica-textbook")
    while not len((search := traced(training).search).rejected):
        assert not training.step().stop_reason
    run, x = training.run, training.prepared.patches.astype(float)
    weights = run.state["weights"].astype(float)
    y = x @ weights.T
    gradient = (y / np.sqrt(0.02 + y**2)).T @ x / len(x)
    overlap = gradient @ weights.T
    slope = np.sum((gradient - (overlap + overlap.T) / 2 @ weights) ** 2)

    def cost(size):
        return penalty(x @ project(weights - size * gradient).T, run).mean()

    np.testing.assert_allclose(search.costs, [cost(size) for size in search.sizes], rtol=1e-5)
    np.testing.assert_allclose(search.armijo, cost(0) - 0.5 * slope * search.sizes, rtol=1e-5)
    sizes, costs = np.array([*search.rejected, search.accepted]).T
    first = 1.1 * run.history["step_size"][-1]
    np.testing.assert_allclose(sizes, first * 0.9 ** np.arange(len(sizes)))
    np.testing.assert_allclose(costs, [cost(size) for size in sizes], rtol=1e-5)
    passes = costs <= np.interp(sizes, search.sizes, search.armijo)
    assert passes.tolist() == [False] * len(search.rejected) + [True]
    stepped = weights - sizes[-1] * gradient
    np.testing.assert_allclose(search.grams[0], stepped @ stepped.T, atol=1e-4)
    np.testing.assert_allclose(search.grams[1], np.eye(16), atol=1e-5)

    training.step()
    again = traced(training, run.iteration).search  # from the rounded snapshot
    assert again.sizes == pytest.approx(search.sizes)
    np.testing.assert_allclose(again.costs, search.costs, rtol=1e-4)


def test_momentum_is_not_tested_and_lbfgs_is():
    training = after(2, "ica")
    search = traced(training).search
    assert search.armijo is None
    x = training.prepared.patches
    cost = penalty(x @ training.step().weights.T, training.run).mean()
    assert search.accepted == pytest.approx((1, cost), rel=1e-5)
    search = traced(after(35, "ica")).search
    assert search.accepted.cost < np.interp(search.accepted.size, search.sizes, search.armijo)


@pytest.mark.parametrize("preset", ["sparse", "topographic", "sparse-textbook"])
def test_inference_sharpens_the_codes(preset):
    training = after(40 if preset == "sparse" else 12, preset)
    run, trace = training.run, traced(training)
    patches, codes, residual, sparsity = trace.inference
    assert all((training.prepared.patches == patch).all(axis=1).any() for patch in patches)
    errors = np.einsum("tjk,kn->tjn", codes, run.weights) - patches
    np.testing.assert_allclose(residual, np.sum(errors**2, axis=2), rtol=1e-3, atol=1e-6)
    np.testing.assert_allclose(sparsity, run.settings.sparsity * penalty(codes, run), rtol=1e-4)
    costs = (residual + sparsity).sum(axis=1)
    assert costs[-1] < costs[len(costs) // 3] < costs[0]
    if preset == "sparse":  # from nothing, to the lasso's optimum within the solver's precision
        assert np.abs(codes[0]).max() < 1e-6
        assert np.abs(2 * errors[-1] @ run.weights.T).max() < 1.3 * run.settings.sparsity


def test_the_closed_form_update_is_told_with_its_costs():
    training = after(2, "sparse-textbook", patches=8, patch_size=2, features=3)
    trace = traced(training)
    x, s = trace.inference.patches, trace.inference.codes[-1]  # the whole batch
    np.testing.assert_allclose(
        trace.inference.codes[0], x @ trace.before.T / np.sum(trace.before**2, axis=1), atol=1e-4
    )
    best = np.linalg.solve(s.T @ s + 0.01 * 8 * np.eye(3), s.T @ x)
    np.testing.assert_allclose(trace.after, best, atol=1e-4)
    costs = [np.sum((s @ a - x) ** 2) / 8 + 0.01 * np.sum(a**2) for a in (trace.before, best)]
    told = trace.story.rstrip(".").split()[-3::2]
    assert list(map(float, told)) == pytest.approx(costs, rel=1e-3)


def test_a_rewound_run_has_the_lambda_of_its_time():
    training = after(3, "sparse")
    training.change(sparsity=0.9)
    assert r"\lambda = 0.3" in describe_objective(training.run).formula.definitions
    for _ in range(3):
        run = training.step()
    for iteration, shown, stepped in ((2, 0.3, 0.3), (3, 0.3, 0.9), (4, 0.9, 0.9)):
        objective = describe_objective(run, iteration)
        assert rf"\lambda = {shown}" in objective.formula.definitions
        assert sum(objective.values.values()) == run.history["cost"][iteration - 1]
        inference = traced(training, iteration).inference
        np.testing.assert_allclose(
            inference.sparsity, stepped * np.abs(inference.codes).sum(axis=2), rtol=1e-5
        )


def test_the_objective_is_measured_before_the_first_step():
    run = after(0, "tica").run
    objective = describe_objective(run)
    cost = penalty(run.whitening.apply(run.evaluation) @ run.weights.T, run).mean()
    assert objective.values == {"sparsity": pytest.approx(cost, rel=1e-5)}
    assert "V_{gj}" in objective.formula.definitions[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "values"),
    [
        *(
            ("sparse", {"model": model.name, "solver": model.variant})
            for model in MODELS
            if model.name != "unknown"
        ),
        ("topographic", {}),
        ("ica", {"penalty": "logcosh", "sources": "any"}),
        ("topographic", {"penalty": "cauchy"}),
    ],
)
def test_every_formula_is_set_and_scheduled_steps_are_the_real_ones(preset, values):
    from matplotlib.mathtext import MathTextParser

    run = after(2, preset, **values).run
    formula = describe_objective(run).formula
    assert list(formula.terms) == list(run.terms)
    for tex in filter(None, (*formula.terms.values(), formula.constraint, *formula.definitions)):
        MathTextParser("path").parse(f"${tex}$")
    function = {"logcosh": r"\cosh", "cauchy": r"\log(1 +"}.get(run.settings.penalty, "")
    assert function in "".join(formula.definitions)
    rows = np.arange(run.iteration)
    np.testing.assert_allclose(step_sizes(run, rows), run.history["step_size"])


def test_a_custom_model_may_give_its_formula():
    def cost(w, x):
        y = x @ w.T
        return {"my $term": np.sum(y**4) / len(x)}, 4 * (y**3).T @ x / len(x)

    for formula, expected in (("", r"\mathrm{my\ term}"), ({"my $term": "y^4"}, "y^4")):
        training = after(1, "ica", model=CustomModel("quartic", cost, formula=formula))
        assert describe_objective(training.run).formula.terms == {"my $term": expected}
    assert traced(training).search.grams is None


@pytest.mark.slow
def test_the_marks_are_where_the_solver_turns(monkeypatch):
    regrouped, refined, regroup = [], [], Descent._regroup
    monkeypatch.setattr(
        Descent, "_regroup", lambda *args: regrouped.append(args[1].n_steps) or regroup(*args)
    )
    training = after(0, "tica", max_iterations=110)
    run = finish(training, on_step=lambda run: refined.append(len(run.state["costs"]) > 0))

    def marked(word):
        return [mark.iteration for mark in find_marks(run) if word in mark.label]

    assert marked("regrouping") == regrouped
    assert marked("L-BFGS") == [refined.index(True)]
    rates = run.history["step_size"][: refined.index(True)]
    assert marked("round 2") == (np.flatnonzero(np.diff(rates) > 0) + 1).tolist()
    hot = rates == rates.max()
    assert marked("cooling") == (np.flatnonzero(hot[:-1] & ~hot[1:]) + 1).tolist()


def test_a_new_lambda_restarts_the_marks_and_the_rate():
    training = after(12, "sparse")
    training.change(sparsity=0.5, max_iterations=24)
    run = finish(training)
    assert find_marks(run) == [(8, "cooling", False), (12, "λ = 0.5", True), (20, "cooling", False)]
    np.testing.assert_allclose(step_sizes(run, np.arange(24)), run.history["step_size"])
    assert (
        run.history["step_size"][11] < run.history["step_size"][12] == run.history["step_size"][0]
    )


def test_a_run_of_the_first_release_gets_marks_and_a_moving_step():
    stored = ufldl_core.open_run(RELEASE / "ica-lbfgs.npz")
    assert [mark.label for mark in find_marks(stored)] == [
        "cooling",
        "round 2",
        "cooling",
        "L-BFGS",
    ]
    run = ufldl_core.resume(RELEASE / "sparse.npz", PICTURE, max_iterations=12)
    assert run.history["step_size"][0] == pytest.approx(1.45)
    expected = [0.5] * 4 + list(run.history["step_size"][4:])  # The release took four steps.
    np.testing.assert_allclose(step_sizes(run, np.arange(12)), expected)
    assert expected[-1] < expected[8]


def test_crowded_labels_give_way_to_the_users():
    marks = [Mark(1, "a"), Mark(2, "λ", by_user=True), Mark(3, "b"), Mark(9, "c")]
    assert choose_labelled(marks, [1, 2, 3, 9], 2) == {marks[1], marks[3]}
