import base64
import csv
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import loadmat

import ufldl_core
from tests.core.data.scenes import matlab_columns
from tests.core.small_runs import save_patches, small_patches
from ufldl_core import progress
from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.export import FORMATS, export_run
from ufldl_core.export.tables import write_table


@pytest.fixture(scope="module")
def run():
    """Nine atoms, whose sparsity was changed after iteration 4 of 7."""
    data = small_patches()
    first = ufldl_core.train(data, features=9, sparsity=0.2, max_iterations=4)
    return ufldl_core.resume(first, data, sparsity=0.45, max_iterations=7)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def levels(tile):
    return 128 + 127 * tile[..., 0] / np.abs(tile).max()


@pytest.mark.parametrize("name", ["grid.PNG", "grid.tif"])
@pytest.mark.parametrize("view", ["weights", "filters", "basis"])
@pytest.mark.slow
def test_the_grid_holds_the_tiles_row_by_row(run, tmp_path, name, view):
    export_run(run, tmp_path / name, view=view, scale=3, gap=1)
    grid = pixels(tmp_path / name)
    tile = {"weights": run.weight_tiles, "filters": run.filters, "basis": run.basis}[view][5]
    assert grid.shape == (40, 40)
    np.testing.assert_allclose(
        grid[14:26, 27:39], np.kron(levels(tile), np.ones((3, 3))), atol=0.51
    )


@pytest.mark.slow
def test_pictures_carry_the_settings(run, tmp_path):
    for extension in ("png", "tif", "gif", "svg", "pdf"):
        export_run(run, tmp_path / f"a.{extension}")
    with Image.open(tmp_path / "a.png") as png, Image.open(tmp_path / "a.gif") as gif:
        texts = [png.info["Description"], gif.info["comment"]]
    texts.append(tifffile.tiffcomment(tmp_path / "a.tif"))
    texts.append(ElementTree.parse(tmp_path / "a.svg").find(".//{*}description").text)
    for text in texts:
        assert json.loads(text)["settings"] == dict(run.settings)
    assert b'"sparsity": 0.45' in (tmp_path / "a.pdf").read_bytes()


def test_an_iteration_shows_that_moment(run, tmp_path):
    earlier = ufldl_core.train(small_patches(), features=9, sparsity=0.2, max_iterations=2)
    export_run(run, tmp_path / "a.png", iteration=2, scale=1, gap=0)
    shown = pixels(tmp_path / "a.png")[:4, :4]
    np.testing.assert_allclose(shown, levels(earlier.weight_tiles[0]), atol=0.7)


def test_each_tile_gets_a_numbered_file(run, tmp_path):
    written = export_run(run, tmp_path / "atom.png", tiles=True, scale=1)
    assert written == sorted(tmp_path.iterdir()) == [tmp_path / f"atom-{i}.png" for i in range(9)]
    np.testing.assert_allclose(pixels(written[7]), levels(run.weight_tiles[7]), atol=0.51)


def test_the_animation_runs_from_the_start_to_the_result(run, tmp_path):
    export_run(run, tmp_path / "a.gif", scale=12)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 8
        for iteration in (0, 7):
            export_run(run, tmp_path / "a.png", scale=12, iteration=iteration)
            gif.seek(iteration)
            frame = np.asarray(gif.convert("L"))[:152, 4:156]
            np.testing.assert_array_equal(frame, pixels(tmp_path / "a.png"))


@pytest.mark.slow
def test_the_figure_marks_changes_and_keeps_names_as_text(run, tmp_path):
    named = replace(run, origin=replace(run.origin, name="$\\nope$ <&> 写\udcff\x01.mat"))
    export_run(named, tmp_path / "a.pdf")
    export_run(named, tmp_path / "a.svg")
    text = (tmp_path / "a.svg").read_text("utf-8")
    assert "<!-- λ = 0.45 -->" in text
    assert "$\\nope$" in text
    link = (
        ElementTree.fromstring(text).find(".//{*}image").get("{http://www.w3.org/1999/xlink}href")
    )
    grid = pixels(io.BytesIO(base64.b64decode(link.partition(",")[2])))
    assert len(grid) >= 1500
    assert len(np.unique(grid[..., 0])) <= 9 * 16 + 1  # no value that smoothing would add


@pytest.mark.slow
def test_figures_drawn_at_once_equal_one_drawn_alone(run, tmp_path):
    paths = [tmp_path / f"{number}.svg" for number in range(3)]
    export_run(run, paths[0])
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: export_run(run, path), paths[1:]))
    assert len({path.read_bytes() for path in paths}) == 1


def test_the_history_keeps_every_digit(run, tmp_path):
    export_run(run, tmp_path / "a.csv")
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert table["iteration"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert table["lambda"].tolist() == [0.2] * 4 + [0.45] * 3
    np.testing.assert_array_equal(table["cost"], run.history["cost"])
    np.testing.assert_allclose(table["cost_residual"] + table["cost_sparsity"], table["cost"])


def test_text_cells_are_no_formulas(tmp_path):
    columns = {"=name": ["=1+1", "\t@x", "-a", 'é,"b"\n'], "value": [-1.5, None, np.int8(-2), True]}
    write_table(columns, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "value"],
            ["'=1+1", "-1.5"],
            ["'\t@x", ""],
            ["'-a", "-2"],
            ['é,"b"\n', "True"],
        ]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("preset", ["ica", "sparse"])
@pytest.mark.parametrize(
    "settings", [{}, {"whitening": "pca", "components": 10}, {"remove_mean": True}]
)
def test_the_mat_file_works_in_the_exercises_formulas(tmp_path, channels, preset, settings):
    patches = small_patches(channels)
    run = ufldl_core.train(patches, preset, features=9, max_iterations=2, **settings)
    export_run(run, tmp_path / "a.mat")
    mat = loadmat(tmp_path / "a.mat")
    weights = mat["weightMatrix"] if preset == "ica" else mat["weightMatrix"].T
    responses = weights @ mat["ZCAWhite"] @ (matlab_columns(patches) - mat["meanPatch"])
    np.testing.assert_allclose(responses.T, run.whitening.apply(patches) @ run.weights.T, atol=1e-9)
    np.testing.assert_array_equal(weights.T, matlab_columns(run.weight_tiles))


def test_the_group_matrix_wraps_round_the_torus(tmp_path):
    run = ufldl_core.start(small_patches(), "topographic", features=16, pool=2).run
    export_run(run, tmp_path / "a.mat")
    assert np.flatnonzero(loadmat(tmp_path / "a.mat")["groupMatrix"][15]).tolist() == [0, 3, 12, 15]


@pytest.mark.parametrize("extension", FORMATS)
def test_a_run_exports_before_its_first_step(tmp_path, extension):
    run = ufldl_core.start(small_patches(3), "ica", features=1).run
    (path,) = export_run(run, tmp_path / f"a{extension}")
    assert path.stat().st_size > 0


@pytest.mark.parametrize(
    "options",
    [
        {"scale": 0},
        {"scale": 1.5},
        {"gap": -1},
        {"view": "x"},
        {"contrast": None},
        {"colour_map": "jet"},
        {"zoom": 2},
        {"iteration": 8},
        {"iteration": -1},
    ],
)
def test_a_wrong_option_is_named(run, tmp_path, options):
    with pytest.raises(SettingError) as refusal:
        export_run(run, tmp_path / "a.png", **options)
    assert refusal.value.setting in options
    assert not list(tmp_path.iterdir())


def test_a_huge_picture_is_refused(tmp_path):
    run = ufldl_core.start(small_patches(), features=121).run
    with pytest.raises(SettingError, match="11,288 x 11,288"):
        export_run(run, tmp_path / "a.png", scale=256)


def test_data_and_runs_are_kept_but_exports_are_replaced(tmp_path):
    data = save_patches(tmp_path / "data.npy")
    run = ufldl_core.train(data, features=4, max_iterations=1)
    (tmp_path / "link.npy").hardlink_to(data)
    run.save(tmp_path / "tile-3.png")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in ("data.npy", "link.npy"):
        with pytest.raises(UfldlError, match="part of the input"):
            export_run(run, tmp_path / name, overwrite=True)
    with pytest.raises(UfldlError, match="holds a run"):
        export_run(run, tmp_path / "tile.png", tiles=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

    export_run(run, tmp_path / "tiles.npy")
    export_run(run, tmp_path / "tiles.npy", view="basis")
    np.testing.assert_array_equal(np.load(tmp_path / "tiles.npy"), run.basis)
    (tmp_path / "moved").mkdir()
    with pytest.raises(UfldlError, match="moved here"):
        export_run(run, data.rename(tmp_path / "moved/data.npy"))


def test_a_cancelled_export_leaves_the_earlier_file(run, tmp_path):
    def cancel(stage, fraction):
        if fraction:
            raise progress.Cancelled

    (tmp_path / "a.gif").write_text("earlier")
    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        export_run(run, tmp_path / "a.gif")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.slow
def test_exports_need_no_numba_or_pyplot(run, tmp_path):
    run.save(tmp_path / "run.npz")
    script = """
import sys, ufldl_core.export as export
assert not {"matplotlib", "scipy", "PIL", "h5py"} & set(sys.modules)
import ufldl_core.sweep
run = ufldl_core.open_run("run.npz")
for extension in export.FORMATS:
    export.export_run(run, "a" + extension, colour_map="viridis")
assert not {"numba", "matplotlib.pyplot", "distributed"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
