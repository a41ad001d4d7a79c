"""The lessons in two dimensions, and the picture of the groups."""

import numpy as np
import pytest

from ufldl_core.analysis.clouds import Cloud, mix_cloud, pair_pixels, read_cloud
from ufldl_core.analysis.grouping import picture_groups, wrap_grid
from ufldl_core.analysis.plane import ANGLES, Plane
from ufldl_core.errors import DataError
from ufldl_core.solvers.groups import GroupMatrix, Groups, Torus


def solved(kind, method, angle=60.0):
    plane = Plane.begin(mix_cloud(kind), method, amount=1, angle=angle)
    while not plane.finished:
        plane = plane.step()
    return plane


def misses(plane):
    """Degrees from each source to the nearest feature."""
    return np.abs((plane.source_angles[:, None] - plane.angles + 90) % 180 - 90).min(axis=1)


@pytest.mark.parametrize("amount", [0, 0.4, 1])
def test_whitening_is_a_power_of_the_covariance(amount):
    cloud = mix_cloud("sparse")
    values, vectors = np.linalg.eigh(np.cov(cloud.points.T, bias=True))
    expected = cloud.points @ (vectors * values ** (-amount / 2)) @ vectors.T
    points = Plane.begin(cloud, "coding", amount).points
    np.testing.assert_allclose(points, expected / expected.std(), atol=1e-4)


def test_the_ica_curve_is_the_penalty_of_both_axes():
    plane = Plane.begin(mix_cloud("sparse"), "textbook", 0.7)
    z = plane.points @ [1, 1j] * np.exp(-1j * np.radians(ANGLES))[:, None]
    expected = (np.sqrt(0.02 + z.real**2) + np.sqrt(0.02 + z.imag**2)).mean(axis=1)
    np.testing.assert_allclose(plane.costs(0), expected, rtol=1e-5)


def test_the_coding_curve_is_the_lassos_minimum():
    plane = Plane.begin(mix_cloud("three"), "coding", 1)
    costs, x = plane.costs(1), plane.points * 0.1**0.5
    for at in (0, 25, 70):
        radians = np.radians([60, ANGLES[at], 110])
        atoms, codes = np.c_[np.cos(radians), np.sin(radians)], np.zeros((len(x), 3))
        for _ in range(300):
            codes += (x - codes @ atoms) @ atoms.T / 3
            codes -= codes.clip(-0.05, 0.05)
        expected = (np.sum((codes @ atoms - x) ** 2) + 0.3 * np.abs(codes).sum()) / len(x)
        assert costs[at] == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("kind", "method"),
    [("sparse", "textbook"), ("sparse", "fast"), ("uniform", "any"), ("three", "coding")],
)
@pytest.mark.parametrize("angle", [60, 140])
def test_the_solvers_find_the_sources(kind, method, angle):
    plane = solved(kind, method, angle)
    assert plane.finished.startswith("Converged")
    assert misses(plane).max() < 4


def test_sparseness_misleads_on_flat_sources_and_says_nothing_of_gaussian_ones():
    assert misses(solved("uniform", "textbook")).min() > 40
    flat, peaked = (
        Plane.begin(mix_cloud(kind), "fast", 1).costs(0) for kind in ("gaussian", "sparse")
    )
    assert np.ptp(flat) < 0.1 * np.ptp(peaked)


@pytest.mark.parametrize("shape", [(2, 45), (45, 2)])
@pytest.mark.slow
def test_a_file_holds_points_as_rows_or_columns(tmp_path, shape):
    matrix = np.random.default_rng(0).normal(5e6, 1, shape)
    np.savetxt(tmp_path / "points.txt", matrix)
    expected = matrix if shape[1] == 2 else matrix.T
    expected = expected - expected.mean(axis=0)
    points = read_cloud(tmp_path / "points.txt").points
    np.testing.assert_allclose(points, expected / np.abs(expected).max(), atol=1e-6)


def test_points_that_span_no_plane_are_refused(tmp_path):
    np.savetxt(tmp_path / "wide.txt", np.random.default_rng(0).normal(size=(30, 4)))
    with pytest.raises(DataError, match="30 x 4 numbers"):
        read_cloud(tmp_path / "wide.txt")
    for points in (np.ones((9, 2)), np.arange(9.0)[:, None] * [1, 2]):
        with pytest.raises(DataError, match="one line"):
            Cloud.of(points)


@pytest.mark.parametrize(
    ("shape", "pair"), [((4, 4, 1), np.s_[:, 2, 1:3, 0]), ((6,), np.s_[:, 2:4])]
)
def test_neighbours_lie_side_by_side(shape, pair):
    samples = np.random.default_rng(0).normal(size=(50, *shape))
    expected = samples[pair] - samples[pair].mean(axis=0)
    np.testing.assert_allclose(pair_pixels(samples).points, expected / np.abs(expected).max())


def test_a_features_own_group_is_the_window_around_it():
    groups = Torus(25, 3)
    picture = picture_groups(groups)
    np.testing.assert_array_equal(picture.ink, groups.matrix)
    assert np.flatnonzero(picture.ink[picture.own_group[0]]).tolist() == [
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
    assert set(picture.memberships) == {9}
    assert picture_groups(GroupMatrix(3, np.array([[2.0, 0, 1]]))).own_group.tolist() == [0, -1, 0]
    np.testing.assert_array_equal(picture_groups(Groups(700)).ink, np.eye(512))


def test_the_ring_joins_opposite_edges_and_faces_the_viewer():
    outlines, _, light = wrap_grid(6, front=8)
    assert light[8] == pytest.approx(1)

    def touch(a, b):
        return np.sum(np.linalg.norm(outlines[a][:, None] - outlines[b], axis=2) < 1e-9) > 2

    assert [cell for cell in range(1, 36) if touch(0, cell) and cell not in (7, 11, 31, 35)] == [
        1,
        5,
        6,
        30,
    ]
