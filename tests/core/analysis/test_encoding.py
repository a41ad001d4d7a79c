import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize
from skimage.data import astronaut

import ufldl_core
from tests.core.analysis.examples import (
    imported,
    laplace_patches,
    photograph_run,
    small_run,
    with_weights,
)
from ufldl_core.analysis.encoding import decode, encode, encode_patches, rebuild
from ufldl_core.analysis.evaluation import evaluation_codes
from ufldl_core.errors import DataError, SettingError, UfldlError
from ufldl_core.whitening import frequency_filter


def responses(run, patches):
    centred = patches.reshape(len(patches), -1) - run.whitening.mean
    return centred @ run.filters.reshape(len(run.weights), -1).T


@pytest.mark.parametrize("settings", [{}, {"components": 9}, {"shape": (3, 3, 3)}])
def test_linear_codes_are_the_filters_responses_in_order(settings):
    run = small_run("ica", **settings)
    patches = laplace_patches(2500, run.shape, seed=1)  # more than the run's own count
    before = patches.copy()
    codes = encode(run, patches)
    assert codes.dtype == np.float32
    np.testing.assert_allclose(codes, responses(run, patches), atol=1e-4)
    np.testing.assert_array_equal(encode_patches(run, patches), codes)
    np.testing.assert_array_equal(patches, before)


@pytest.mark.parametrize("count", [1, 3, 4])
def test_a_few_patches_are_not_mistaken_for_an_image(count):
    run, patches = small_run("ica"), laplace_patches(count, seed=1)
    np.testing.assert_allclose(encode(run, patches[..., 0]), responses(run, patches), atol=1e-4)


def test_a_complete_basis_decodes_exactly():
    run, patches = small_run("ica", (3, 3, 3)), laplace_patches(50, (3, 3, 3), seed=1)
    np.testing.assert_allclose(decode(run, encode(run, patches)), patches, atol=1e-4)


@pytest.mark.slow
def test_plain_codes_are_within_a_thousandth_of_the_optimum():
    run = photograph_run()
    atoms, white, weight = run.weights, run.whitening.apply(run.evaluation[:200]), 0.3
    best = np.zeros((len(white), len(atoms)))
    for j in np.tile(np.arange(len(atoms)), 100):  # cyclic coordinate descent
        free = best[:, j] + (white - best @ atoms) @ atoms[j]
        best[:, j] = free - np.clip(free, -weight / 2, weight / 2)
    ours, least = (
        np.sum((codes @ atoms - white) ** 2) + weight * np.abs(codes).sum()
        for codes in (evaluation_codes(run)[:200], best)
    )
    assert ours == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize(("pool", "smoothing"), [(3, 1e-3), (3, 1e-5), (1, 1e-5)])
def test_smooth_codes_are_within_a_thousandth_of_the_optimum(pool, smoothing):
    run = photograph_run("topographic")
    run = replace(run, settings=run.settings.with_user_values(pool=pool, smoothing=smoothing))
    atoms, white, weight = run.weights, run.whitening.apply(run.evaluation[:15]), 0.08
    band = sum(np.roll(np.eye(11), shift, axis=1) for shift in range(pool))
    groups = np.kron(band, band)

    def cost(flat):
        codes = flat.reshape(len(white), -1)
        errors, sizes = codes @ atoms - white, np.sqrt(codes**2 @ groups.T + smoothing)
        gradient = 2 * errors @ atoms.T + weight * codes * (1 / sizes @ groups)
        return np.sum(errors**2) + weight * sizes.sum(), gradient.ravel()

    ours = encode_patches(run, run.evaluation[:15]).astype(float).ravel()
    assert cost(ours)[0] < 1.001 * optimize.minimize(cost, ours, jac=True, method="L-BFGS-B").fun


def test_an_atoms_norm_does_not_change_what_is_decoded():
    run = small_run("sparse", features=20)
    sizes = np.append(np.linspace(0.2, 3, 20), 1e-5)[:, None]
    scaled = with_weights(run, np.vstack([run.weights, run.weights[0]]) * sizes)
    codes = evaluation_codes(scaled)
    assert not codes[:, -1].any()
    np.testing.assert_allclose(decode(scaled, codes), decode(run, evaluation_codes(run)), atol=0.05)


def test_a_tiny_sparsity_explains_every_patch():
    run = photograph_run()
    run = replace(run, settings=run.settings.with_user_values(sparsity=1e-6))
    patches = run.evaluation[:300]
    white = run.whitening.apply(patches)
    errors = np.sum((encode_patches(run, patches) @ run.weights - white) ** 2, axis=1)
    assert (errors < 0.01 * np.sum(white**2, axis=1) + 0.01).all()


def test_images_pass_through_the_runs_filter_whatever_their_units():
    run = photograph_run()
    image = astronaut()[100:140, 200:240, 1:2]
    windows = np.lib.stride_tricks.sliding_window_view(frequency_filter(image)[..., 0], (8, 8))
    possible = encode_patches(run, windows[4:-4, 4:-4].reshape(-1, 8, 8))
    for data in (image[..., 0], image[..., 0] / 255):
        codes = encode(run, data, patches=30, layout="hw")
        assert len(codes) == 30
        assert np.abs(codes[:, None] - possible).max(axis=2).min(axis=1).max() < 0.05


def test_ready_cut_patches_cannot_be_frequency_filtered():
    with pytest.raises(DataError, match="ready-cut"):
        encode(photograph_run(), laplace_patches(50, (8, 8, 1)))


def test_the_runs_variable_applies_to_its_own_file_only(tmp_path):
    patches = laplace_patches()
    np.savez(tmp_path / "own.npz", wanted=patches, other=patches[::-1])
    np.savez(tmp_path / "new.npz", fresh=patches[:40, ..., 0].transpose(1, 2, 0))
    run = ufldl_core.train(tmp_path / "own.npz", "pca", variable="wanted", layout="nhwc")
    expected = responses(run, patches)
    np.testing.assert_allclose(encode(run, tmp_path / "own.npz"), expected, atol=1e-4)
    np.testing.assert_allclose(encode(run, tmp_path / "new.npz"), expected[:40], atol=1e-4)
    assert len(encode(run, tmp_path / "own.npz", patches=7)) == 7


def test_grey_and_colour_are_converted_to_the_runs():
    grey = laplace_patches(50, (3, 3, 1))
    colour = grey.repeat(3, axis=3)
    for own, other in ((grey, colour), (colour, grey)):
        run = small_run("ica", own.shape[1:])
        np.testing.assert_allclose(encode(run, other), responses(run, own), atol=1e-3)


@pytest.mark.parametrize("factor", [255, 1 / 255])
def test_other_units_are_refused_until_a_scale_is_given(factor):
    run, patches = small_run("ica"), laplace_patches(50, seed=1)
    with pytest.raises(DataError, match="other units"):
        encode(run, patches * factor)
    codes = encode(run, patches * factor, scale=1 / factor)
    np.testing.assert_allclose(codes, responses(run, patches), atol=1e-4)


def test_raw_images_are_refused_by_a_run_on_whitened_ones():
    image = astronaut()[..., 1:2] / 255
    run = ufldl_core.train(frequency_filter(image)[..., 0], patches=1000, max_iterations=1)
    with pytest.raises(DataError, match="whitened beforehand"):
        encode(run, image[..., 0])


def test_refusals(tmp_path):
    run, patches = small_run("ica"), laplace_patches(20)
    with pytest.raises(SettingError, match="patch_size is fixed"):
        encode(run, patches, patch_size=3)
    with pytest.raises(SettingError, match="Scale"):
        encode(run, patches, scale=0)
    with pytest.raises(DataError, match="too small"):
        encode(run, patches[:, :3, :3], layout="nhwc")
    with pytest.raises(DataError, match="shape"):
        encode_patches(run, patches[:, :3])
    with pytest.raises(DataError, match="NaN"):
        encode_patches(run, patches * np.nan)
    with pytest.raises(DataError, match="16 features"):
        decode(run, np.zeros((5, 15)))
    with pytest.raises(UfldlError, match="no patch"):
        rebuild(run, len(run.evaluation))
    with pytest.raises(DataError, match="imported"):
        encode(imported(tmp_path, patches), patches)


@pytest.mark.slow
def test_evaluation_codes_last_as_long_as_their_run():
    run = replace(small_run("ica"))
    codes = weakref.ref(evaluation_codes(run))
    assert evaluation_codes(run) is codes()
    del run
    gc.collect()
    assert codes() is None


def test_a_rebuild_adds_the_active_features_largest_first():
    run = small_run("sparse", features=20)
    built, codes = rebuild(run, 3), evaluation_codes(run)[3]
    assert sorted(built.features) == np.flatnonzero(codes).tolist()
    assert (np.diff(np.abs(built.codes)) <= 0).all()
    added = built.codes[:, None, None, None] * run.basis[built.features]
    np.testing.assert_allclose(np.diff(built.stages, axis=0), added, atol=1e-9)
    np.testing.assert_allclose(built.stages[-1], decode(run, codes[None])[0], atol=1e-4)


def test_a_complete_rebuild_ends_at_the_patch_with_its_own_brightness():
    built = rebuild(small_run("ica", remove_mean=True), 0)
    np.testing.assert_allclose(built.stages[-1], built.patch, atol=1e-4)
    energies = np.cumsum([0, *built.codes**2])
    np.testing.assert_allclose(built.explained, energies / energies[-1], atol=1e-5)


def test_a_run_on_log_intensities_takes_the_log_of_new_data():
    patches = ufldl_core.load_patches(patch_size=4, patches=1000, colour="grey")
    run = ufldl_core.train(patches, "pca", intensity="log")
    expected = run.whitening.apply(np.log(1 + patches)) @ run.weights.T
    np.testing.assert_allclose(ufldl_core.encode(run, patches), expected, atol=2e-3)
    np.testing.assert_allclose(ufldl_core.encode(run, 4 * patches, scale=0.25), expected, atol=2e-3)
