import numpy as np
import pytest

from tests.core.analysis.examples import imported, small_run
from ufldl_core.analysis.lineup import line_up
from ufldl_core.analysis.matching import compare
from ufldl_core.errors import DataError

TILES = np.random.default_rng(0).standard_normal((6, 4, 5, 1))


def test_order_and_signs_are_undone_across_counts_and_colour(tmp_path):
    whole = imported(tmp_path, TILES)
    part = imported(tmp_path, np.array([-2 * TILES[4], TILES[0], TILES[2]]).repeat(3, axis=3))
    found = compare(whole, part)
    assert found.order.tolist() == [1, -1, 2, -1, 0, -1]
    assert found.signs.tolist() == [1, 1, 1, 1, -1, 1]
    np.testing.assert_allclose(found.similarities, [1, 0, 1, 0, 1, 0])
    assert found.similarity == pytest.approx(1)
    assert found.differences == {"features": (6, 3)}
    assert compare(part, whole).order.tolist() == [4, 0, 2]


def test_the_assignment_is_optimal_rather_than_greedy(tmp_path):
    a, b = np.eye(4)[:2], np.array([[0.7, 0.6, 0.15**0.5, 0], [0.6, 0, 0, 0.8]])
    found = compare(*(imported(tmp_path, each.reshape(2, 2, 2, 1)) for each in (a, b)))
    assert found.order.tolist() == [1, 0]
    assert found.similarity == pytest.approx(0.6)


def test_runs_in_different_spaces_meet_in_pixels():
    zca, pca = (small_run("ica", whitening=name, max_iterations=200) for name in ("zca", "pca"))
    found = compare(zca, pca)
    assert found.similarity > 0.98
    assert found.differences == {"whitening": ("zca", "pca")}


def test_settings_without_effect_are_not_differences():
    other = small_run("ica", seed=1, sparsity=2.0, threads=1, groups="subspaces")
    assert compare(small_run("ica"), other).differences == {"seed": (0, 1)}


def test_different_sizes_are_refused(tmp_path):
    with pytest.raises(DataError, match=r"4 x 5, grey .* 4 x 4"):
        compare(imported(tmp_path, TILES), small_run("ica"))


def test_chance_is_what_an_unrelated_basis_reaches(tmp_path):
    a, b = np.random.default_rng(1).standard_normal((2, 80, 6, 6, 1))
    found = compare(imported(tmp_path, a), imported(tmp_path, b))
    assert found.similarity == pytest.approx(found.chance, abs=0.02)


@pytest.mark.parametrize(
    ("first", "second", "values", "same"),
    [
        ("ica", "ica-textbook", {"seed": 1}, True),
        ("ica", "pca", {}, True),
        ("ica", "ica", {"smoothing": 0.5}, False),
        ("ica", "sparse", {}, False),
        ("sparse", "sparse", {"sparsity": 1}, False),
        ("sparse", "sparse", {"solver": "textbook"}, False),
    ],
)
def test_only_runs_of_one_cost_go_without_a_caveat(first, second, values, same):
    lineup = line_up([("a", small_run(first)), ("b", small_run(second, **values))])
    assert bool(lineup.caveat) is not same
