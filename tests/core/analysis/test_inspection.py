import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import ufldl_core
from tests.core.analysis.examples import gabor, imported, laplace_patches, small_run, with_weights
from ufldl_core.analysis.inspection import inspect_feature
from ufldl_core.analysis.matching import compare
from ufldl_core.analysis.summary import summarise
from ufldl_core.analysis.table import analyze
from ufldl_core.errors import UfldlError
from ufldl_core.whitening import VIEWS


def test_an_inspection_describes_the_features_responses():
    run = small_run("ica", pool=3)
    seen = inspect_feature(run, 0, "filters")
    responses = np.tensordot(run.evaluation - run.whitening.mean.reshape(4, 4, 1), seen.tile, 3)
    assert seen.kurtosis == pytest.approx(stats.kurtosis(responses), abs=1e-3)
    assert seen.density.sum() * np.diff(seen.bin_centres)[0] == pytest.approx(1)
    bell = stats.norm.pdf(seen.bin_centres, responses.mean(), responses.std())
    np.testing.assert_allclose(seen.gaussian, bell, atol=1e-4)
    np.testing.assert_array_equal(
        seen.top_patches, run.evaluation[np.argsort(-abs(responses))[:16]]
    )
    assert sorted(seen.group) == [0, 1, 3, 4, 5, 7, 12, 13, 15]
    with pytest.raises(UfldlError, match="0 to 15"):
        inspect_feature(run, 16)


def test_an_imported_gabor_shows_its_own_figures(tmp_path):
    tiles = np.array([gabor(9, 5, angle, 0.25, 0, 2, 3, (12, 16)) for angle in (90, 30, 120)])
    run = imported(tmp_path, tiles)
    seen, table = inspect_feature(run, 0), analyze(run)
    assert np.argwhere(seen.spectrum > 0.9999 * seen.spectrum.max()).tolist() == [
        [32, 16],
        [32, 48],
    ]
    assert len(seen.density) == len(seen.top_patches) == 0
    np.testing.assert_allclose(table["orientation"], [90, 30, 120], atol=0.1)
    np.testing.assert_allclose(table["norm"], np.sqrt(np.sum(tiles**2, axis=(1, 2, 3))))
    assert np.isnan(table["kurtosis"]).all()
    assert [finding.title for finding in summarise(run)] == ["Verdict", "Wasted features", "Sample"]


def test_a_dead_feature_has_no_figures():
    run = small_run("sparse", features=20)
    run = with_weights(run, run.weights * np.append(1e-4, np.ones(19))[:, None])
    seen, table = inspect_feature(run, 0), analyze(run)
    assert np.isnan([seen.gabor.x[0], seen.kurtosis, table["x"][0], table["similarity"][0]]).all()
    assert len(seen.top_patches) == table["active_share"][0] == table["energy_share"][0] == 0


def test_the_table_gives_places_in_the_picture():
    run = small_run("ica", features=15, pool=3, groups="subspaces")
    table = analyze(run)
    assert table["column"].max() + 1 == run.groups.columns == 6
    np.testing.assert_array_equal(6 * table["row"] + table["column"], table["index"])


@pytest.mark.parametrize("preset", ["ica", "rica", "sparse", "topographic-textbook"])
@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((2, 2, 1), {}),
        ((3, 3, 3), {"components": 5, "colour": "keep"}),
        ((4, 4, 1), {"features": 1}),
        ((4, 4, 1), {"patches": 3}),
    ],
)
def test_odd_runs_at_their_start(preset, shape, settings):
    patches = laplace_patches(300, shape)
    run = ufldl_core.start(patches, preset, layout="nhwc", **settings).run
    count = len(run.weights)
    for view in VIEWS:
        assert inspect_feature(run, count - 1, view).gabor.tiles().shape == (1, *shape)
        assert {column.shape for column in analyze(run, view).values()} == {(count,)}
    assert ufldl_core.decode(run, ufldl_core.encode(run, patches)).shape == patches.shape
    assert compare(run, run).similarity == pytest.approx(1)
    assert all(bool(finding.advice) == (finding.ok is False) for finding in summarise(run))


@pytest.mark.slow
def test_importing_loads_no_heavy_library():
    modules = ("checks", "encoding", "gabor", "inspection", "matching", "summary", "table")
    script = "".join(f"import ufldl_core.analysis.{name}\n" for name in modules)
    script += "import sys; assert not {'numba', 'scipy', 'PIL', 'h5py'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
