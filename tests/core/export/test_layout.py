"""A figure's panels, width, limits and marks, and the grid's colours and order."""

from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import ufldl_core
from ufldl_core.analysis.arrangement import QUANTITIES
from ufldl_core.analysis.gabor import fit_gabors
from ufldl_core.analysis.lineup import line_up
from ufldl_core.analysis.stability import measure_stability
from ufldl_core.analysis.table import analyze_together
from ufldl_core.cli import main
from ufldl_core.errors import SettingError
from ufldl_core.export import animation
from ufldl_core.export.comparison import export_comparison
from ufldl_core.export.figure import export_population
from ufldl_core.render.grid import normalise_tiles

pytestmark = pytest.mark.slow
SMALL = {"patch_size": 6, "patches": 2000, "features": 5, "max_iterations": 12}


@pytest.fixture(scope="module")
def seeds():
    return [ufldl_core.train(**SMALL, seed=seed) for seed in range(3)]


@pytest.fixture
def drawn(monkeypatch):
    """The figures that are saved."""
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: (figures.append(f), save(f, *a, **k)))
    return figures


def test_a_figure_has_the_chosen_panels_width_and_limits(seeds, drawn, tmp_path):
    seeds[0].save(tmp_path / "run.npz")
    flags = [
        "--panels",
        "cost,grid",
        "--width",
        "3.25",
        "--x-limits",
        "2",
        "auto",
        "--cost-limits",
        "1",
        "9",
    ]
    assert not main(["export", str(tmp_path / "run.npz"), *flags, "--out", str(tmp_path / "a.pdf")])
    grid, cost = drawn[0].axes
    assert (grid.get_title("left")[:11], cost.get_title("left")) == ("(a) Weights", "(b) Cost")
    assert (cost.get_xlim()[0], cost.get_ylim(), cost.get_xlabel()) == (2, (1, 9), "iteration")
    assert b"/MediaBox [ 0 0 234 " in (tmp_path / "a.pdf").read_bytes()
    np.testing.assert_array_equal(cost.lines[0].get_ydata(), seeds[0].history["cost"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.pdf", {"panels": ["gird"]}),
        ("a.pdf", {"panels": []}),
        ("a.pdf", {"width": float("nan")}),
        ("a.pdf", {"cost_limits": (3, 3)}),
        ("a.pdf", {"x_limits": 5}),
        ("a.png", {"width": 5}),
        ("a.png", {"colour_by": "stability"}),
    ],
)
def test_a_bad_layout_is_refused_and_writes_nothing(seeds, tmp_path, name, options):
    with pytest.raises(SettingError):
        ufldl_core.export_run(seeds[0], tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_ringachs_plot_is_square_and_not_crushed(seeds, drawn, tmp_path, monkeypatch):
    same, length = np.ones(5), np.array([4, 5, 5.5, 6, 900])
    values = {"width": same, "length": length, "frequency": same / 4, "r_squared": same}
    fits = replace(fit_gabors(seeds[0].weight_tiles), **values, at_limit=same < 0)
    monkeypatch.setattr("ufldl_core.export.figure.fit_gabors", lambda _: fits)
    export_population(seeds[0], tmp_path / "a.svg")
    shapes = drawn[0].axes[2]
    assert shapes.get_xlim() == shapes.get_ylim() == pytest.approx((0, 1.05 * 1.5))
    assert shapes.bbox.width == pytest.approx(shapes.bbox.height)
    assert shapes.lines[0].get_slope() == 1
    heights = np.concatenate([each.get_offsets()[:, 1] for each in shapes.collections])
    np.testing.assert_allclose(heights, np.minimum(length / 4, 1.05 * 1.5))


def test_every_figure_of_an_unfinished_run_says_so(seeds, drawn, tmp_path, monkeypatch):
    run, captions, caption = ufldl_core.start(**SMALL).step(), [], animation.captioned
    monkeypatch.setattr(animation, "captioned", lambda p, t: captions.append(t) or caption(p, t))
    for each in (run, seeds[0]):
        ufldl_core.export_run(each, tmp_path / "a.svg", panels=["cost"])
        export_population(each, tmp_path / "b.svg", panels=["tuning"])
    marked = [figure.get_suptitle().startswith("Unfinished at iteration 1") for figure in drawn]
    assert marked == [True, True, False, False]
    ufldl_core.export_run(run, tmp_path / "a.gif")
    assert [lines[1] for lines in captions] == ["unfinished at iteration 1"] * 2


@pytest.mark.parametrize("axis", ["seconds", "iteration"])
def test_runs_of_one_iteration_are_compared_under_legible_ticks(drawn, tmp_path, axis):
    runs = [(f"run {n}", ufldl_core.train(**SMALL | {"max_iterations": 1})) for n in range(2)]
    export_comparison(line_up(runs, axis=axis), tmp_path / "a.svg", panels=["cost"], width=4)
    labels = drawn[0].axes[0].get_xticklabels()
    boxes = [each.get_window_extent() for each in labels]
    assert len(boxes) > 1
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))


def _stability_by_brute_force(run, others):
    def unit(each):
        rows = each.weight_tiles.reshape(5, -1)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    tables = [np.abs(unit(run) @ unit(other).T) for other in others]
    return np.mean(
        [max((t[range(5), p] for p in permutations(range(5))), key=sum) for t in tables], 0
    )


def test_stability_counts_only_finished_runs_that_differ_in_their_seed(seeds):
    strangers = [
        ufldl_core.train(**SMALL, seed=5, sparsity=1),
        ufldl_core.start(**SMALL, seed=6).run,
    ]
    expected = _stability_by_brute_force(seeds[0], seeds[1:])
    np.testing.assert_allclose(
        measure_stability(seeds[0], strangers + seeds + seeds[1:2]), expected
    )
    column = analyze_together(("run", each) for each in [*seeds, strangers[0]])["stability"]
    np.testing.assert_allclose(column[:5], expected)
    np.testing.assert_allclose(column[10:15], _stability_by_brute_force(seeds[2], seeds[:2]))
    assert np.isnan(column[15:]).all()
    assert "stability" not in analyze_together([("run", seeds[0])])


def test_an_export_keeps_the_order_the_colours_and_their_key(seeds, drawn, tmp_path):
    for seed, run in enumerate(seeds):
        run.save(tmp_path / f"{seed}.npz")
    command = ["export", str(tmp_path / "0.npz"), "--sort-by", "stability", "--scale", "1"]
    command += ["--gap", "0"]
    assert not main([*command, "--out", str(tmp_path / "a.png")])
    order = np.argsort(_stability_by_brute_force(seeds[0], seeds[1:]))
    with Image.open(tmp_path / "a.png") as picture:
        cells = np.asarray(picture).reshape(2, 6, 3, 6).swapaxes(1, 2).reshape(6, 6, 6, 1)
    np.testing.assert_array_equal(cells[:5], normalise_tiles(seeds[0].weight_tiles)[order])

    for name in ("b.png", "b.svg"):
        assert not main([*command, "--colour-by", "orientation", "--out", str(tmp_path / name)])
    with Image.open(tmp_path / "b.png") as picture:
        assert QUANTITIES["orientation"].colours[0].tolist() in np.asarray(picture)[13].tolist()
    assert "Orientation (°)" in [axes.get_xlabel() for axes in drawn[0].axes]


def test_per_channel_contrast_is_the_tutorials():
    tiles = np.random.default_rng(0).standard_normal((4, 5, 5, 3)) * [1, 0.1, 0.01]
    tiles[2, :, :, 1], tiles[3] = 0, tiles[3] * 1e-12
    expected = 128 + 127 * tiles / np.maximum(np.abs(tiles).max(axis=(1, 2), keepdims=True), 1e-9)
    expected[3] = 128  # A dead tile stays flat.
    np.testing.assert_allclose(normalise_tiles(tiles, "channel"), expected, atol=0.501)


def test_a_comparison_names_the_runs_files_but_not_their_folder(seeds, tmp_path):
    seeds[0].save(tmp_path / "first.npz")
    runs = {"a": seeds[0], "b": ufldl_core.train(start=tmp_path / "first.npz", max_iterations=1)}
    export_comparison(line_up(runs.items()), tmp_path / "both.svg")
    figure = (tmp_path / "both.svg").read_text("utf-8")
    assert "first.npz" in figure
    assert tmp_path.name not in figure
