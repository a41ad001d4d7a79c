"""Checking solutions: right ones pass, and each planted mistake is named under its own term."""

import gc
import shutil

import numpy as np
import psutil
import pytest

import ufldl_core
from ufldl_core.cli import main
from ufldl_core.errors import UfldlError
from ufldl_core.progress import Cancelled, watching
from ufldl_core.solutions import check_solution, process, write_template

ICA = """
def orthonormalICACost(W, n, k, X, eps):
    Y, m = W @ X, X.shape[1]
    return np.sqrt(Y**2 + eps).sum() / m, (Y * (Y**2 + eps) ** -0.5) @ X.T / m
"""
WEIGHTS = """
def sparseCodingWeightCost(A, S, n, k, X, gamma, lam, eps, V):
    E, m = A @ S - X, X.shape[1]
    return (E**2).sum() / m + gamma * (A**2).sum(), 2 * E @ S.T / m + 2 * gamma * A
"""
FEATURES = """
def sparseCodingFeatureCost(A, S, n, k, X, gamma, lam, eps, V):
    X -= A @ S
    print("residual", X)
    m, pooled = X.shape[1], V @ S**2
    cost = (X**2).sum() / m + lam * np.sqrt(pooled + eps).sum() + gamma * (A**2).sum()
    return cost, -2 * A.T @ X / m + lam * S * (V.T @ (pooled + eps) ** -0.5)
"""
AUTOENCODER = """
def sparse_autoencoder_cost(theta, n, k, lam, rho, beta, X):
    W1, W2, b1, b2 = np.split(theta, np.cumsum([n * k, n * k, k]))
    W1, W2, m = W1.reshape(k, n, order="C"), W2.reshape(n, k, order="C"), X.shape[1]
    H = expit(W1 @ X + b1[:, None])
    Y, p = expit(W2 @ H + b2[:, None]), H.mean(1, keepdims=True)
    cost = ((Y - X) ** 2).sum() / m / 2 + lam / 2 * ((W1**2).sum() + (W2**2).sum())
    cost += beta * (rel_entr(rho, p) + rel_entr(1 - rho, 1 - p)).sum()
    D3 = (Y - X) * Y * (1 - Y)
    D2 = (W2.T @ D3 + beta * ((1 - rho) / (1 - p) - rho / p)) * H * (1 - H)
    parts = D2 @ X.T / m + lam * W1, D3 @ H.T / m + lam * W2, D2.mean(1), D3.mean(1)
    return cost, np.concatenate([part.ravel(order="C") for part in parts])
"""
LINEAR = (
    AUTOENCODER.replace("autoencoder", "autoencoder_linear")
    .replace('"C"', '"F"')
    .replace("expit(W2", "(W2")
    .replace(" * Y * (1 - Y)", "")
)
RIGHT = ICA + WEIGHTS + FEATURES + AUTOENCODER + LINEAR
IN_OCTAVE = """% A comment with function [a, b] = orthonormalICACost(c) in it.
function [cost, grad] = sparseCodingFeatureCost(A, S, n, k, X, gamma, lambda, epsilon, V)
    m = size(X, 2)
    S = reshape(S, k, m);
    roots = smooth_root(V * S.^2, epsilon);
    cost = norm(A * S - X, 'fro')^2 / m + lambda * sum(roots(:));
    grad = 2 * A' * (A * S - X) / m + lambda * S .* (V' * (1 ./ roots));
    grad = grad(:);
"""
needs_octave = pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave")


def write(folder, code):
    special = "from scipy.special import expit, rel_entr\n" * ("expit" in code)
    (folder / "mine.py").write_text(f"import numpy as np\n{special}{code}")
    return folder / "mine.py"


@pytest.fixture(autouse=True)
def _no_process_is_left():
    before = set(psutil.Process().children())
    yield
    gc.collect()
    assert set(psutil.Process().children()) <= before


@pytest.mark.slow
def test_right_solutions_pass(tmp_path, capsys):
    path = write(tmp_path, RIGHT)
    verdicts = check_solution(path)
    assert [verdict.faults for verdict in verdicts] == [()] * 5
    assert max(verdict.gradient_error for verdict in verdicts) < 1e-8
    assert main(["check", str(path)]) == 0
    assert capsys.readouterr().out.count("is right") == 5
    assert [each.name for each in tmp_path.iterdir()] == ["mine.py"]


RECONSTRUCTING = """
def orthonormalICACost(W, n, k, X, eps, right=orthonormalICACost):
    E, m = W.T @ W @ X - X, X.shape[1]
    cost, grad = right(W, n, k, X, eps)
    return cost + (E**2).sum() / m, grad + 2 * W @ (E @ X.T + X @ E.T) / m
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "old", "new", "faults"),
    [
        (FEATURES, "** -0.5", "** 0.5", ["sparsity term's gradient: the exponent is +1/2"] * 2),
        (
            FEATURES,
            "V.T",
            "V",
            ["topographic sparsity term's gradient: it has V where it needs Vᵀ"],
        ),
        (FEATURES, "-2 * A.T", "-A.T", ["residual term's gradient: a factor 2 is lost"]),
        (FEATURES, "sum() / m", "sum()", ["residual term's cost: a 1/m is lost"]),
        (
            FEATURES,
            "np.sqrt(pooled + eps)",
            "(np.sqrt(pooled) + eps)",
            ["cost: ε stands outside"] * 2,
        ),
        (FEATURES, "lam *", "lam / m *", ["alike: it is divided by m once too often"] * 2),
        (
            FEATURES,
            "V.T @ (pooled + eps) ** -0.5",
            "V @ (pooled + eps) ** 0.5",
            ["+1/2", "Vᵀ; the exponent"],
        ),
        (FEATURES, "cost, -2", "cost, gamma * S - 2", ["weight decay term is constant"]),
        (WEIGHTS, "2 * gamma", "gamma", ["weight decay term's gradient: a factor 2 is lost"]),
        (
            WEIGHTS,
            "(A**2).sum()",
            "np.linalg.norm(A, 2) ** 2",
            ["cost: it takes the matrix's largest"],
        ),
        (WEIGHTS, " + 2 * gamma * A", "", ["weight decay term's gradient: the term is missing"]),
        (WEIGHTS, "2 * E @ S.T / m", "(2 * S @ E.T / m).reshape(A.shape)", ["out of order"]),
        (ICA, " / m", "", ["sparsity term, in the cost and the gradient alike: a 1/m is lost"]),
        (
            ICA,
            "@ X.T / m\n",
            f"@ X.T / m\n{RECONSTRUCTING}",
            ["alike: it has a reconstruction term"],
        ),
        (
            ICA,
            "Y * (Y**2 + eps) ** -0.5",
            "np.tanh(Y)",
            ["gradient: it differs from the exercise's"],
        ),
        (AUTOENCODER, " * Y * (1 - Y)", "", ["gradient: the output's error lacks the sigmoid's"]),
        (
            AUTOENCODER,
            "D3.mean(1)",
            "D3.sum(1)",
            ["residual term's gradient: it differs from the exercise's in b2"],
        ),
    ],
    ids=lambda value: "" if len(value) > 40 or isinstance(value, list) else value,
)
def test_a_mistake_is_named_under_its_term(code, old, new, faults, tmp_path):
    assert old in code
    [verdict] = check_solution(write(tmp_path, code.replace(old, new)))
    assert len(verdict.faults) == len(faults), verdict.faults
    for found, expected in zip(verdict.faults, faults, strict=True):
        assert expected in found


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("return 1 / 0", "ZeroDivisionError in line 4"),
        ("import os; os.abort()", "crashed"),
        ("raise SystemExit", "SystemExit"),
        ("input()", "EOFError"),
        ("return 1.0", "two things"),
        ("return 1.0, W.T", "shape (6, 4), and weightMatrix (4, 6)"),
        ("return np.nan, W", "NaN"),
    ],
)
@pytest.mark.slow
def test_a_function_that_fails_does_not_stop_the_next(body, fault, tmp_path):
    code = f"\ndef orthonormalICACost(W, *others):\n    {body}\n{WEIGHTS}"
    broken, right = check_solution(write(tmp_path, code))
    assert fault in broken.faults[0]
    assert right.is_right


@pytest.mark.slow
def test_an_endless_loop_is_ended_or_cancelled(tmp_path, monkeypatch):
    path = write(tmp_path, "def orthonormalICACost(*_):\n    while True: print('x' * 100_000)")

    def cancel(stage, fraction, asked=[]):  # noqa: B006
        asked.append(stage)
        if "Checking orthonormalICACost" in asked[:-1]:
            raise Cancelled

    with pytest.raises(Cancelled), watching(cancel):
        check_solution(path)
    with process.SolutionProcess(path) as running:
        running._patience = 0.2
        exercise = process.EXERCISES["orthonormalICACost"]
        with pytest.raises(process.SolutionFailed, match="endless loop"):
            running.call(exercise, exercise.draw_arguments(np.random.default_rng(0), 3))


@pytest.mark.parametrize(
    ("code", "message"),
    [("def f(:", "cannot be loaded. SyntaxError.*line 2"), ("x = 1", "defines none of")],
)
@pytest.mark.slow
def test_a_file_that_is_no_solution_is_refused(code, message, tmp_path):
    with pytest.raises(UfldlError, match=message):
        check_solution(write(tmp_path, code))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("a.py", 5),
        pytest.param("a.m", 5, marks=needs_octave),
        pytest.param("orthonormalICACost.m", 1, marks=needs_octave),
    ],
)
@pytest.mark.slow
def test_a_template_is_unwritten_and_never_replaces_work(name, count, tmp_path):
    assert main(["check", "--template", str(tmp_path / name)]) == 0
    assert [verdict.is_written for verdict in check_solution(tmp_path / name)] == [False] * count
    assert main(["check", str(tmp_path / name)]) == 1
    with pytest.raises(UfldlError, match="is kept"):
        write_template(tmp_path / name)


@needs_octave
@pytest.mark.slow
def test_octave_runs_a_file_of_any_name_with_its_helpers(tmp_path):
    folder = tmp_path / "it's '); exit; %"
    folder.mkdir()
    (folder / "smooth_root.m").write_text("function r = smooth_root(e, s)\n  r = sqrt(e + s);\n")
    for old, new, fault in [("", "", ""), ("V' *", "V *", "needs Vᵀ"), ("k, m", "k, 2", "Line 4")]:
        (folder / "my work (2).m").write_text(IN_OCTAVE.replace(old, new))
        [verdict] = check_solution(folder / "my work (2).m")
        assert verdict.is_right == (not fault), verdict
        assert fault in "".join(verdict.faults)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["ica-textbook", "topographic-textbook"])
def test_a_right_solution_trains_as_our_kernel_does(preset, tmp_path, capsys):
    small = {"patch_size": 4, "patches": 500, "features": 16, "max_iterations": 3}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in small.items()]
    words = ["train", "--preset", preset, *flags, "--overwrite", "--out", str(tmp_path / "run.npz")]
    assert main([*words, "--solution", str(write(tmp_path, ICA + FEATURES))]) == 0
    theirs, ours = (
        ufldl_core.open_run(tmp_path / "run.npz"),
        ufldl_core.train(preset=preset, **small),
    )
    for term, column in ours.terms.items():
        np.testing.assert_allclose(theirs.terms[term], column, rtol=0.01)
    assert "from mine.py" in theirs.notes[-1]

    wrong = write(tmp_path, (ICA + FEATURES).replace("** -0.5", "** 0.5"))
    assert main([*words, "--solution", str(wrong)]) == 1
    assert "needs a right" in capsys.readouterr().err
