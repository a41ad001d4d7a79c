"""Convolutional sparse coding: its coder, its learner, and its code maps of whole pictures."""

import csv
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import convolve

import ufldl_core
from tests import corpus
from tests import reference_convolution as reference
from tests.core.small_runs import ufldl
from ufldl_core.analysis.evaluation import evaluation_codes, variance_explained
from ufldl_core.analysis.stability import measure_stability
from ufldl_core.analysis.summary import summarise
from ufldl_core.analysis.table import analyze_together
from ufldl_core.data import open_dataset
from ufldl_core.data.sampling.crops import sample_crops
from ufldl_core.errors import DataError, SettingError
from ufldl_core.features import shifted_cosines, unit_rows
from ufldl_core.kernels.code_maps import Effort, code_crops, code_picture
from ufldl_core.kernels.threads import cores
from ufldl_core.scenes.album import Album
from ufldl_core.scenes.codes import decompose_at, rebuild_scene, response_map
from ufldl_core.settings import Settings
from ufldl_core.solvers.filters import neg_gradient, weigh_cost
from ufldl_core.solvers.framing import reframe

pytestmark = pytest.mark.slow

SMALL = {"preset": "convolutional", "patch_size": 6, "features": 12, "patches": 8000}
THOROUGH = Effort(0, 60)


def random_filters(count, side, channels=1, seed=0):
    filters = np.random.default_rng(seed).standard_normal((count, side, side, channels))
    return unit_rows(filters).reshape(filters.shape)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return corpus.write(corpus.pictures("photographs", 12), tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="module")
def run(folder):
    return ufldl_core.train(folder, **SMALL)


@pytest.mark.parametrize(
    ("side", "channels", "size"), [(8, 1, (23, 31)), (5, 3, (9, 14)), (3, 6, (1, 7))]
)
def test_codes_are_the_minimum(side, channels, size):
    filters = random_filters(7, side, channels)
    crops = np.random.default_rng(1).standard_normal((2, *size, channels))
    with cores():
        coded = code_crops(filters, crops, 1.5, THOROUGH)
    for index, crop in enumerate(crops):
        maps = reference.to_maps(coded.codes[coded.codes["picture"] == index], size, 7)
        assert 0 < np.count_nonzero(maps) < maps.size / 2
        left = reference.residual(filters, maps, crop)
        np.testing.assert_allclose(coded.residuals[index], left, atol=1e-4)
        least = reference.lower_bound(filters, maps, crop, 1.5)
        assert reference.cost(filters, maps, crop, 1.5) < 1.001 * least


def test_the_gradient_is_that_of_the_cost():
    filters, turn = random_filters(5, 4, 2), random_filters(5, 4, 2, seed=1)
    crops, shares = np.random.default_rng(2).standard_normal((2, 12, 12, 2)), np.array([0.3, 0.7])
    with cores():
        coded = code_crops(filters, crops, 1.0)

    def cost(filters):
        owned = (coded.codes[coded.codes["picture"] == index] for index in (0, 1))
        maps = [reference.to_maps(codes, (12, 12), 5) for codes in owned]
        return shares @ [reference.cost(filters, maps[n], crops[n], 1.0) for n in (0, 1)]

    assert sum(weigh_cost(coded, shares, 1.0).values()) == pytest.approx(cost(filters), rel=1e-5)
    slope = (cost(filters + 1e-3 * turn) - cost(filters - 1e-3 * turn)) / 2e-3
    assert -2 * np.vdot(neg_gradient(filters, coded, shares)[0], turn) == pytest.approx(slope, 1e-3)


def test_a_picture_in_tiles_shows_no_seams(run):
    picture = run.whitening.scale_pictures(Album(run).scene(0).filtered)
    picture, filters = np.hstack([picture, picture[:, :61]]), run.weight_tiles
    with cores():
        whole = code_crops(filters, picture[None], 0.8, THOROUGH).codes
        tiled = code_picture(filters, picture, 0.8)
    with cores(1):
        np.testing.assert_array_equal(code_picture(filters, picture, 0.8), tiled)
    least, found = (
        reference.cost(filters, reference.to_maps(codes, picture.shape, 12), picture, 0.8)
        for codes in (whole, tiled)
    )
    assert found < 1.001 * least


def test_a_large_picture_takes_a_few_copies_of_itself_and_no_maps():
    picture = np.zeros((2000, 2500, 1), np.float32)
    filters = random_filters(64, 8)
    picture[1500:1508, 2200:2208] = 5 * filters[3]
    tracemalloc.start()
    with cores():
        codes = code_picture(filters, picture, 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert codes.tolist() == [(0, 1503, 2203, 3, pytest.approx(4.5, abs=0.01))]
    assert peak < 3 * picture.nbytes


@pytest.mark.parametrize("channels", [1, 3])
def test_planted_filters_that_fill_their_frames_are_recovered(channels):
    filters = random_filters(6, 6, channels)
    pictures = reference.planted(filters, 8, 128, 0.002, np.random.default_rng(3))
    run = ufldl_core.train(pictures, colour="keep", **SMALL | {"features": 6})
    assert run.whitening.method == "none"
    assert reference.likeness(filters, run.basis).max(axis=1).min() > 0.98


def test_a_frame_moves_onto_the_whole_of_a_pattern():
    whole = random_filters(1, 6)
    crops = reference.planted(whole, 6, 40, 0.003, np.random.default_rng(4))
    part = np.pad(whole[:, 2:, :-1], [(0, 0), (0, 2), (1, 0), (0, 0)])
    part /= np.linalg.norm(part)
    with cores():
        codes = code_crops(part, crops, 0.8).codes
    assert np.vdot(unit_rows(reframe(part, crops, codes)), whole) > 0.97


def test_no_filter_is_a_shifted_copy_even_where_there_are_too_many():
    run = ufldl_core.train(corpus.pictures("stars"), **SMALL)
    assert np.triu(reference.likeness(run.basis, run.basis), 1).max() < 0.97


def test_a_shifted_copy_counts_as_a_duplicate(run):
    tiles = run.weight_tiles.copy()
    tiles[:, -1] = 0
    tiles[6:] = -np.roll(tiles[:6], 1, axis=1)
    np.testing.assert_allclose(
        np.abs(shifted_cosines(tiles, tiles)), reference.likeness(tiles, tiles), atol=1e-5
    )
    copied = replace(run, state={"weights": unit_rows(tiles)})
    assert ufldl_core.analyze(copied)["nearest"].tolist() == [*range(6, 12), *range(6)]
    halves = (replace(run, state={"weights": unit_rows(each)}) for each in (tiles[:6], tiles[6:]))
    assert ufldl_core.compare(*halves).similarity > 0.999
    assert "12 duplicated" in next(f.text for f in summarise(copied) if f.title.startswith("Waste"))


def test_the_verdict_tells_photographs_from_noise(run):
    assert summarise(run)[0].ok
    assert summarise(ufldl_core.train(corpus.pictures("noise", 12), **SMALL))[0].ok is False


def test_held_out_crops_share_no_pixel_with_training():
    numbered = np.arange(4 * 90 * 110, dtype=np.float32).reshape(4, 90, 110)
    settings = Settings(patch_size=4, patches=5000, layout="nhw", cleaning="none")
    sample = sample_crops(open_dataset(numbered, settings), settings, 20, 2000, None)
    unseen = sample.evaluation_crops
    assert sample.held_out
    assert len(unseen) > 5
    assert len(np.unique(unseen)) == unseen.size
    assert not np.isin(unseen, sample.crops).any()
    np.testing.assert_array_equal(sample.evaluation[26], unseen[1, :4, 4:8])


def test_the_held_out_figures_are_those_of_the_crops(run):
    crops, filters = run.whiten_evaluation(), run.weight_tiles
    with cores():
        codes = code_crops(filters, crops, 0.8, THOROUGH).codes
    maps = [
        reference.to_maps(codes[codes["picture"] == n], (30, 30), 12) for n in range(len(crops))
    ]
    pairs = list(zip(maps, crops, strict=True))
    cost = np.mean([reference.cost(filters, *pair, 0.8) for pair in pairs]) / 25
    assert sum(ufldl_core.held_out_cost(run).values()) == pytest.approx(cost, rel=1e-3)
    left = sum(np.sum(reference.residual(filters, *pair) ** 2) for pair in pairs)
    assert variance_explained(run) == pytest.approx(1 - left / np.sum(crops**2), abs=2e-3)
    strongest = np.abs(maps).reshape(-1, 5, 6, 5, 6, 12).max(axis=(2, 4)).reshape(-1, 12)
    assert np.corrcoef(np.abs(evaluation_codes(run)).ravel(), strongest.ravel())[0, 1] > 0.98


def test_a_larger_sparsity_goes_on_with_fewer_codes(run):
    sparser = ufldl_core.resume(run, sparsity=2.0, max_iterations=run.iteration + 5)
    assert sparser.iteration == run.iteration + 5
    counts = [np.count_nonzero(evaluation_codes(each)) for each in (run, sparser)]
    assert 0 < counts[1] < 0.7 * counts[0]


def test_a_number_of_active_codes_sets_the_sparsity(folder):
    run = ufldl_core.train(folder, active=2, max_iterations=16, **SMALL)
    assert np.count_nonzero(evaluation_codes(run), axis=1).mean() == pytest.approx(2, rel=0.1)


def test_maps_convolved_with_the_filters_give_the_picture():
    pictures = corpus.pictures("digits")
    run = ufldl_core.train(
        pictures, **SMALL | {"sparsity": 0.1, "max_iterations": 10, "patches": 3000}
    )
    maps = list(ufldl_core.encode_pictures(run, pictures[:30]))[7]
    assert maps.place["item"] == maps.codes["picture"][0] == 7
    dense = maps.toarray()
    summed = sum(convolve(dense[..., j], run.basis[j, ..., 0], "same") for j in range(12))
    np.testing.assert_allclose(ufldl_core.decode(run, maps)[..., 0], summed, atol=0.01)
    assert np.abs(summed - pictures[7]).mean() < 6
    with pytest.raises(DataError, match="other units"):
        ufldl_core.encode(run, pictures[:30] * 257.0)
    rescaled = ufldl_core.encode(run, pictures[:30] * 256.0, scale=1 / 256)
    np.testing.assert_array_equal(rescaled[rescaled["picture"] == 7], maps.codes)
    maps.codes["x"][0] = 16
    with pytest.raises(DataError, match="x must be from 0 to 15"):
        ufldl_core.decode(run, maps)


def test_the_command_codes_whole_pictures_of_any_size(run, tmp_path, capsys):
    photo = corpus.pictures("photographs", seed=1)[0]
    ramp = np.tile(np.arange(120, dtype=np.uint8), (50, 1))
    holed = photo.astype(np.float32)
    holed[40:80, 40:80] = np.nan
    data = corpus.write([photo[:70], np.full((30, 20), 9, np.uint8), ramp, holed], tmp_path / "new")
    (data / "0002b.png").write_bytes((data / "0000.png").read_bytes()[:900])
    run.save(tmp_path / "run.npz")
    outputs = "--out", data / "codes.npy", "--places", data / "places.csv"
    for _ in range(2):
        assert ufldl("encode", tmp_path / "run.npz", data, *outputs, "--overwrite") == 0
    assert "0002b.png" in capsys.readouterr().out
    with (data / "places.csv").open() as file:
        places = [(row["file"][-8:-4], row["height"], row["width"]) for row in csv.DictReader(file)]
    assert places == [
        ("0000", "70", "160"),
        ("0001", "30", "20"),
        ("0002", "50", "120"),
        ("002b", "0", "0"),
        ("0003", "160", "160"),
    ]
    codes = np.load(data / "codes.npy")
    with pytest.warns(UserWarning, match="0002b.png"):
        np.testing.assert_array_equal(codes, ufldl_core.encode(run, data))
    assert np.isfinite(codes["value"]).all()
    peaks = [np.abs(codes["value"][codes["picture"] == n]).max(initial=0) for n in range(3)]
    assert peaks[1] == 0
    assert peaks[2] < 0.1 * peaks[0], "A ramp has no edge, unless it wraps round."
    last = codes[codes["picture"] == 4]
    assert len(last) > 100
    assert not np.any((np.abs(last["y"] - 60) < 14) & (np.abs(last["x"] - 60) < 14))


def test_a_scene_is_the_sum_of_its_shifted_filters(run):
    scene = Album(run).scene(0)
    maps = np.dstack([response_map(run, scene, feature) for feature in range(12)])
    rebuilt, (top, left) = rebuild_scene(run, scene), scene.busy_place
    assert rebuilt.explained > 0.6 > rebuild_scene(run, scene, 5.0).explained
    whole = sum(convolve(maps[..., j], run.weight_tiles[j, ..., 0]) for j in range(12))
    inner = np.s_[6:-6, 6:-6]
    values = run.whitening.gain * scene.assemble(rebuilt.samples)[..., 0]
    np.testing.assert_allclose(whole[inner], values[inner], atol=1e-4)
    parts = decompose_at(run, scene, (top, left))
    np.testing.assert_allclose(parts.total, values[top:, left:][:6, :6].ravel(), atol=0.06)
    assert decompose_at(run, scene, (top, left), most=2).explained < parts.explained


def test_a_run_without_its_files_shows_its_crops(run):
    scene = Album(replace(run, origin=replace(run.origin, paths=()))).scene(1)
    np.testing.assert_array_equal(scene.filtered, run.crops[1])
    assert rebuild_scene(run, scene).is_complete


@pytest.mark.parametrize(
    "values", [{"whitening": "zca"}, {"remove_mean": True}, {"frames": 2}, {"patch_size": 30}]
)
def test_what_does_not_suit_sliding_filters_is_refused(values):
    with pytest.raises(SettingError, match="slide"):
        ufldl_core.train(corpus.pictures("faces"), "convolutional", **values)


def test_vectors_are_refused():
    with pytest.raises(DataError, match="plain vectors"):
        ufldl_core.train(np.eye(90, 40), "convolutional", item_type="vectors", layout="rows")


def test_a_filter_that_comes_back_shifted_is_stable(run):
    tiles = np.pad(random_filters(12, 4), [(0, 0), (0, 2), (0, 2), (0, 0)])
    runs = [
        replace(
            run,
            settings=run.settings.with_user_values(seed=seed),
            state={"weights": np.roll(tiles, 2 * seed, axis=1).reshape(12, -1)},
        )
        for seed in (0, 1)
    ]
    np.testing.assert_allclose(measure_stability(runs[0], runs), 1, atol=1e-5)
    table = analyze_together(zip("ab", runs, strict=True))
    np.testing.assert_allclose(table["stability"], 1, atol=1e-5)
