"""Spoiled data gives the clean data's patches and basis, and odd but real data stays as it is."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ufldl_core
from tests import corpus, reference
from tests.core.data.scenes import sampled
from ufldl_core.errors import DataError
from ufldl_core.runs.driver import finish
from ufldl_core.runs.preparation import prepare
from ufldl_core.runs.training import Training
from ufldl_core.sweep import run_sweep
from ufldl_core.whitening import FREQUENCY_FILTER

PHOTOGRAPHS = corpus.pictures("photographs")


def windows_at(images, sample):
    _, item, top, left = sample.places.T
    return np.lib.stride_tricks.sliding_window_view(images, (8, 8), axis=(1, 2))[item, top, left]


def put(images, value, where):
    spoiled = images.astype(np.float32) / 255
    spoiled[where] = value
    return spoiled


def scattered(count, seed=0):
    flat = np.random.default_rng(seed).choice(PHOTOGRAPHS.size, count, replace=False)
    return np.unravel_index(flat, PHOTOGRAPHS.shape)


@pytest.mark.parametrize("kind", corpus.KINDS)
@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
def test_clean_data_is_left_alone(kind, unit):
    data = corpus.pictures(kind) * unit
    auto, none = (sampled(data, patches=900, cleaning=each) for each in ("auto", "none"))
    assert_array_equal(auto.patches, none.patches)
    assert auto.notes == none.notes


@pytest.mark.parametrize("blur", [0.6, 0.8, 2.0])
@pytest.mark.parametrize("seed", range(3))
def test_bright_stars_are_data_and_hot_pixels_among_them_are_not(blur, seed):
    rng, (y, x) = np.random.default_rng(seed), np.ogrid[:96, :96]
    sky = np.full((4, 96, 96), 200.0)
    for index in np.tile(np.arange(4), 12):
        down, across = rng.uniform(0, 96, 2)
        spot = np.exp(-((y - down) ** 2 + (x - across) ** 2) / (2 * blur**2))
        sky[index] += 100 * (1 + rng.pareto(0.8)) * spot
    sky = rng.poisson(sky).clip(max=65535).astype(np.uint16)
    assert not sampled(sky).notes
    sky[:, 40, 50] = 30_000, 41_000, 52_000, 63_000
    assert "neighbours: 4)" in sampled(sky).notes[0]


@pytest.mark.parametrize("side", [8, 64])
@pytest.mark.parametrize("law", ["spikes", "rare spikes", "student", "mixed"])
def test_sparse_sources_are_data(law, side):
    rng, shape = np.random.default_rng(0), (4096 * 64 // side**2, side, side)
    data = rng.standard_t(2.5, shape)
    if law == "mixed":
        data = (data.reshape(-1, 64) @ rng.normal(size=(64, 64))).reshape(shape)
    elif law != "student":
        share = 0.05 if law == "spikes" else 0.001
        data = rng.laplace(size=shape) * (rng.random(shape) < share) + rng.normal(0, 0.01, shape)
    assert not sampled(data, layout="nhw", patches=4096).notes


@pytest.mark.parametrize("value", [np.nan, np.inf, -9999, 65535, -3.4e38, 37.5, "varied"])
@pytest.mark.parametrize("count", [10, 2000])  # With few patches, only those cut are looked at.
def test_lone_defects_are_mended_and_no_patch_moves(value, count):
    value = np.geomspace(20, 1e5, 150) if value == "varied" else value
    sample = sampled(put(PHOTOGRAPHS, value, scattered(150)), patches=count)
    assert_array_equal(sample.places, sampled(PHOTOGRAPHS, patches=count).places)
    errors = sample.patches[..., 0] - windows_at(PHOTOGRAPHS, sample) / 255
    assert np.sqrt(np.mean(errors**2)) < 0.003
    assert count == 10 or "replaced from their neighbours: 150)" in sample.notes[0]


@pytest.mark.parametrize("value", [np.nan, -9999, -32768, 1e20, -77])
@pytest.mark.parametrize("hole", [np.s_[2, 50:56, 70:79], np.s_[:, :30], np.s_[:, :, 40:]])
def test_no_patch_touches_a_hole(value, hole):
    data = put(PHOTOGRAPHS, value, hole)
    sample = sampled(data, {"held_out": 100}, patches=5000)
    errors = sample.patches[..., 0] - windows_at(PHOTOGRAPHS, sample) / 255
    assert np.mean(np.abs(errors) > 1e-6) < 1e-3  # A hole's very corners are mended.
    assert 0 <= sample.evaluation.min() < sample.evaluation.max() <= 1
    assert "pixels that no patch touches" in sample.notes[0]


def test_zero_is_no_data_among_temperatures():
    kelvin = 280 + PHOTOGRAPHS / np.float32(20)
    kelvin[:, :50, :60] = 0
    assert sampled(kelvin).patches.min() >= 280


@pytest.mark.parametrize("downscale", [1, 2])
def test_the_filter_does_not_ring_round_a_hole(downscale):
    options = {"image_filter": FREQUENCY_FILTER}
    sample = sampled(put(PHOTOGRAPHS, -9999, np.s_[:, 60:80, 60:90]), options, downscale=downscale)
    small = PHOTOGRAPHS.reshape(6, 160 // downscale, downscale, -1, downscale).mean(axis=(2, 4))
    truth = windows_at(
        np.array([FREQUENCY_FILTER.apply(p[..., None]) for p in small])[..., 0], sample
    )
    assert np.linalg.norm(sample.patches[..., 0] - truth) < 0.05 * np.linalg.norm(truth)


@pytest.mark.parametrize("how", ["huge", "noise", "nan", "no-data", "hot"])
def test_a_spoiled_ready_cut_patch_is_dropped_and_the_run_resumes(how):
    clean = ufldl_core.load_patches(PHOTOGRAPHS, patches=1000) / 255
    data = clean.copy()
    if how in ("huge", "noise"):
        data[17] *= 50 if how == "huge" else np.random.default_rng(0).normal(0, 1e4, (8, 8, 1))
    else:
        data[17, 3, 4] = {"nan": np.nan, "no-data": -9999, "hot": 30}[how]
    sample = sampled(data)
    assert_array_equal(sample.patches, np.delete(clean, 17, axis=0))
    assert "whole patches: 1)" in sample.notes[-1]
    first = sampled(data, {"held_out": 20})
    assert_array_equal(
        sampled(data, {"held_out": 20}, **dict(first.settings)).patches, first.patches
    )


@pytest.mark.parametrize("side", [8, 160])
def test_data_that_is_all_holes_is_refused(side):
    data = put(PHOTOGRAPHS, np.nan, np.s_[:, np.arange(160) % 6 < 3])
    data[:3] = np.roll(data[:3], 3, axis=1)  # so that it is no mask
    with pytest.raises(DataError, match="Nearly every patch"):
        sampled(data[:, :side, :side], layout="nhw")


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["ica", "sparse"])
@pytest.mark.parametrize("how", ["no-data-margin", "nan", "hot-pixels", "huge-patch", "offset"])
def test_the_basis_is_as_good_as_the_clean_datas(preset, how):
    small = {"patch_size": 6, "patches": 8000, "features": 36, "max_iterations": 40}
    clean = ufldl_core.train(PHOTOGRAPHS, preset, **small)
    run = ufldl_core.train(np.array(corpus.spoil(PHOTOGRAPHS, how)), preset, **small)
    white = clean.whitening.apply(clean.evaluation[:600])

    def cost(each):
        if preset == "sparse":
            return reference.lasso(each.weights, white, 0.3, 60)[1]
        responses = clean.evaluation.reshape(-1, 36) @ each.filters.reshape(36, 36).T
        return np.abs((responses - responses.mean(axis=0)) / responses.std(axis=0)).mean()

    assert cost(run) == pytest.approx(cost(clean), rel=0.02)


@pytest.mark.parametrize("preset", ["ica", "sparse"])
@pytest.mark.parametrize("settings", [{}, {"downscale": 2}, {"patch_size": 8}])
def test_a_large_offset_changes_nothing(preset, settings, tmp_path):
    data = PHOTOGRAPHS / 255
    if "patch_size" in settings:
        data = ufldl_core.load_patches(PHOTOGRAPHS, patches=3000).astype(float) / 255
    plain, run = (
        ufldl_core.train(each, preset, patches=2000, features=16, max_iterations=1, **settings)
        for each in (data, data + 1e9)
    )
    run.save(tmp_path / "run.npz")
    run = ufldl_core.resume(tmp_path / "run.npz", data + 1e9)
    assert run.whitening.rank == plain.whitening.rank
    codes, truth = ufldl_core.encode(run, data + 1e9), ufldl_core.encode(plain, data)
    assert np.linalg.norm(codes - truth) < 0.03 * np.linalg.norm(truth)
    offset = 0 if run.whitening.method == "frequency" else 1e9
    assert_allclose(
        ufldl_core.decode(run, truth) - offset, ufldl_core.decode(plain, truth), atol=0.01
    )


@pytest.mark.parametrize("as_files", [False, True])
def test_log_intensity_has_one_unit(as_files, tmp_path):
    picture = np.tile(PHOTOGRAPHS[0], (4, 4)).clip(max=200) / np.float32(200)
    data = np.float32([3.9, 4.1])[:, None, None] * picture
    source = corpus.write(data, tmp_path) if as_files else data
    plain, logged = (sampled(source, intensity=each).patches for each in ("plain", "log"))
    assert_allclose(logged, np.log1p(plain), atol=1e-5)


@pytest.mark.parametrize("deep", [1, 3, 5])
@pytest.mark.parametrize("as_files", [False, True])
@pytest.mark.parametrize("intensity", ["plain", "log"])
def test_bit_depths_are_brought_to_one_unit(deep, as_files, intensity, tmp_path):
    data = PHOTOGRAPHS * np.where(np.arange(6) < deep, 257, 16).astype(np.uint16)[:, None, None]
    source = corpus.write(data, tmp_path) if as_files else data
    sample = sampled(source, {"held_out": 50}, intensity=intensity)
    both = np.concatenate([sample.patches, sample.evaluation])
    both = np.expm1(both) if intensity == "log" else both
    clean = sampled(
        corpus.write(PHOTOGRAPHS, tmp_path) if as_files else PHOTOGRAPHS, {"held_out": 50}
    )
    truth = np.concatenate([clean.patches, clean.evaluation]) * (257 if deep > 3 else 16)
    assert_allclose(both, truth, rtol=0.005)
    assert "differ in bit depth" in sample.notes[0]


def test_twelve_bit_files_among_eight_bit_ones_are_not_dim(tmp_path):
    corpus.write([PHOTOGRAPHS[0], PHOTOGRAPHS[0] * np.uint16(16)], tmp_path)
    sample = sampled(tmp_path)
    first, second = (sample.patches[sample.places[:, 0] == each].mean() for each in (0, 1))
    assert second == pytest.approx(first, rel=0.03)


def test_exposures_are_not_bit_depths():
    data = PHOTOGRAPHS * np.uint16([10, 20, 45, 90, 150, 257])[:, None, None]
    assert not sampled(data).notes


@pytest.mark.parametrize("value", [np.nan, -9999])
def test_pixels_that_every_ready_cut_patch_lacks_are_a_mask(value):
    data = ufldl_core.load_patches(PHOTOGRAPHS, patches=1000)
    data[:, :3, :2] = value
    run = ufldl_core.train(data, "pca", features=9)
    assert (run.whitening.rank, run.settings.patches) == (58, 900)
    assert np.isfinite(ufldl_core.encode(run, data)).all()


def test_hot_pixels_in_a_dark_eight_bit_picture():
    dark = PHOTOGRAPHS // 8
    dark[scattered(20)] = 255
    assert sampled(dark).patches.max() < 32


def test_a_sweeps_run_from_before_cleaning_is_not_trained_again(tmp_path):
    data = put(PHOTOGRAPHS, -9999, scattered(50))
    small = {"patch_size": 4, "patches": 1500, "features": 9, "max_iterations": 2}
    job = run_sweep(data, "sparse", out=tmp_path, **small)[0].job
    migrated = job.settings.with_derived_values(cleaning="none")
    finish(Training.start(prepare(data, migrated), migrated), job.path, overwrite=True)
    assert run_sweep(data, "sparse", out=tmp_path, **small)[0].status == "skipped"
