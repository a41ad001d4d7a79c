import numpy as np
import pytest
from skimage import data, metrics

import ufldl_core
from ufldl_core.errors import UfldlError
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.overlap import cut
from ufldl_core.kernels.pursuit import pursue
from ufldl_core.kernels.similar import Grouping, filter_groups
from ufldl_core.kernels.threads import cores
from ufldl_core.progress import Cancelled, watching
from ufldl_core.tasks.denoising import code_patches, denoise, denoise_dct
from ufldl_core.tasks.denoising_atoms import cosine_atoms, learned_atoms
from ufldl_core.tasks.noise import add_noise
from ufldl_core.tasks.noise_estimation import estimate_sigma
from ufldl_core.tasks.quality import quality

GREY = data.camera()[100:228, 200:328]
COLOUR = data.astronaut()[60:156, 170:266]


def psnr(clean, other):
    return 10 * np.log10(255**2 / np.mean((clean - other.astype(float)) ** 2))


def plain_pursuit(patch, atoms, enough):
    """Try every atom by least squares, and keep the best, until the residual is small enough."""

    def fit(support):
        return np.linalg.lstsq(atoms[support].T, patch)[0] @ atoms[support]

    support, estimate = [], np.zeros_like(patch)
    while np.sum((patch - estimate) ** 2) > enough:
        unused = (j for j in range(len(atoms)) if j not in support)
        support.append(min(unused, key=lambda j: np.sum((patch - fit([*support, j])) ** 2)))
        estimate = fit(support)
    return support, estimate


@pytest.mark.slow
def test_pursuit_matches_least_squares():
    random = np.random.default_rng(0)
    atoms = random.standard_normal((40, 1, 4, 5))
    atoms -= atoms.mean(axis=(2, 3), keepdims=True)
    atoms /= np.linalg.norm(atoms, axis=(2, 3), keepdims=True)
    plane = random.normal(7, 3, (1, 6, 30)).astype(np.float32)
    with cores():
        patches = cut(plane, 30 + np.arange(12), (4, 5))
        coded = pursue(atoms, Batch.evenly(patches), 24, enough=19)
    for left in range(12):
        patch = plane[0, 1:5, left : left + 5].ravel().astype(float)
        support, estimate = plain_pursuit(patch - patch.mean(), atoms.reshape(40, -1), 19)
        assert coded.support[left][coded.codes[left] != 0].tolist() == support
        np.testing.assert_allclose(
            patch - coded.residuals[left], estimate + patch.mean(), atol=1e-3
        )


@pytest.mark.slow
def test_learning_beats_cosines_which_beat_the_noise():
    noisy = add_noise(GREY, 25)
    learned, fixed = (psnr(GREY, method(noisy, 25).image) for method in (denoise, denoise_dct))
    assert learned > fixed > psnr(GREY, noisy) + 6
    # The dictionary acts on the first estimate, on which the groups then improve.
    planes = noisy[None] / np.float32(25)
    with cores():
        first, first_fixed = (
            psnr(GREY, 25 * code_patches(planes, atoms(planes), stride=1)[0])
            for atoms in (learned_atoms, cosine_atoms)
        )
    assert first > first_fixed + 0.1
    assert learned > first + 0.25


@pytest.mark.slow
def test_a_group_is_the_ridge_regression_of_the_paper():
    random = np.random.default_rng(0)
    noisy, guide = random.normal(0, 3, (2, 2, 4, 12)).astype(np.float32)
    wanted = np.zeros((4, 12), bool)
    wanted[0, 4] = True
    with cores():
        grouping = Grouping(side=4, size=5, stride=4, enough=1, ridge=0.5)
        result = filter_groups(noisy, guide, grouping, wanted=wanted)

    distances = [np.sum((guide[0, :, at : at + 4] - guide[0, :, 4:8]) ** 2) for at in range(9)]
    lefts = np.argsort(distances)[:5]
    for plane in range(2):
        y, x = (
            np.array([each[plane, :, at : at + 4].ravel() for at in lefts])
            for each in (noisy, guide)
        )
        x = x - x.mean()
        among = x @ x.T @ np.linalg.inv(x @ x.T + 0.5 * 16 * np.eye(5))
        within = np.linalg.solve(x.T @ x + 0.5 * 5 * np.eye(16), x.T @ x)
        sums, counts = 1e-9 * guide[plane].astype(float), np.full((4, 12), 1e-9)
        for at, patch in zip(lefts, among @ (y - y.mean()) @ within + y.mean(), strict=True):
            sums[:, at : at + 4] += patch.reshape(4, 4)
            counts[:, at : at + 4] += 1
        np.testing.assert_allclose(result[plane], sums / counts, atol=1e-3)


@pytest.mark.slow
def test_groups_leave_no_pixel_out_whatever_the_threads():
    noisy = np.random.default_rng(0).normal(5, 1, (1, 141, 263)).astype(np.float32)
    grouping, results = Grouping(side=6, size=8, stride=6, enough=1, ridge=1.0, window=16), []
    for count in (1, None):
        with cores(count):  # a flat guide makes every patch tie with the leader
            results.append(filter_groups(noisy, np.zeros_like(noisy), grouping, offset=3))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], 5, atol=0.8)


@pytest.mark.slow
def test_a_stack_is_denoised_page_by_page_with_one_dictionary():
    clean = np.array([GREY[:64, :80], GREY[64:, :80], np.zeros((64, 80))])
    noisy = np.array(
        [add_noise(page, sigma) for page, sigma in zip(clean, (10, 30, 0), strict=True)]
    )
    fractions = []
    with watching(lambda stage, fraction: stage == "Denoising" and fractions.append(fraction)):
        image, _, atoms = denoise(noisy)
    assert (image.shape, atoms.shape[1:]) == (noisy.shape, (8, 8, 1))
    for page in range(2):
        assert psnr(clean[page], image[page]) > psnr(clean[page], denoise(noisy[page]).image) - 0.2
    assert not image[2].any()
    assert np.diff(fractions).min() > -1e-9


@pytest.mark.slow
def test_colour_beats_its_channels_taken_apart():
    noisy = add_noise(COLOUR, 25)
    apart = np.dstack([denoise(noisy[..., channel], 25).image for channel in range(3)])
    assert psnr(COLOUR, denoise(noisy, 25).image) > psnr(COLOUR, apart) + 1


@pytest.mark.parametrize("sigma", [20, None])
@pytest.mark.slow
def test_units_do_not_matter(sigma):
    noisy = add_noise(GREY, 20).round().clip(0, 255).astype(np.uint8)
    expected = denoise(noisy, sigma).image
    for scaled, unit in ((noisy / 255, 1 / 255), (noisy * np.uint16(257), 257)):
        result = denoise(scaled, sigma and sigma * unit).image
        assert result.dtype == scaled.dtype
        np.testing.assert_allclose((result / unit).clip(0, 255), expected, atol=0.51)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (5, 3, 3), (9, 9, 1), (12, 7, 4), (8, 8, 2)])
def test_small_pictures(shape):
    noisy = np.random.default_rng(0).normal(100, 5, shape)
    result = denoise(noisy, 5).image
    assert result.shape == shape
    assert result.std() <= 0.8 * noisy.std()
    assert denoise(noisy).image.shape == shape
    if shape[2:] in ((2,), (4,)):
        np.testing.assert_array_equal(result[..., -1], noisy[..., -1])


@pytest.mark.parametrize(("image", "sigma"), [(GREY[:20], 0), (np.full((20, 20), 0.3), 5)])
def test_nothing_to_remove(image, sigma):
    np.testing.assert_array_equal(denoise(image, sigma).image, image)


def test_faint_noise_costs_no_detail():
    noisy = add_noise(GREY[:48, :48], 0.1)
    assert psnr(GREY[:48, :48], denoise(noisy, 0.1).image) > psnr(GREY[:48, :48], noisy) - 0.1


@pytest.mark.parametrize("sigma", [1e-3, 0.05])
def test_learning_survives_codes_that_dwarf_the_noise(sigma):
    clean = data.checkerboard()[:80, :80]
    assert psnr(clean, denoise(add_noise(clean, sigma), sigma).image) > 60


@pytest.mark.parametrize(
    ("image", "sigma", "message"),
    [
        (GREY, -1, "noise level"),
        (GREY, np.nan, "noise level"),
        (np.full((9, 9), np.nan), 1, "NaN"),
        (np.zeros((9, 9, 6)), 1, "not a picture"),
    ],
)
def test_refusals(image, sigma, message):
    with pytest.raises(UfldlError, match=message):
        denoise(image, sigma)


def test_cancelling():
    def cancel(stage, fraction):
        if stage == "Denoising":
            raise Cancelled

    with watching(cancel), pytest.raises(Cancelled):
        denoise_dct(GREY, 10)


@pytest.mark.parametrize("colour", ["grey", "keep"])
@pytest.mark.slow
def test_runs_serve_grey_and_colour(colour):
    run = ufldl_core.train(preset="dct", colour=colour, patches=2000)
    for clean in (GREY, COLOUR):
        noisy = add_noise(clean, 25)
        assert psnr(clean, denoise(noisy, 25, run).image) > psnr(clean, noisy) + 5


@pytest.mark.slow
def test_a_run_on_filtered_images_serves_as_well_as_one_on_raw_patches():
    noisy = add_noise(GREY, 25)
    filtered, raw = (
        psnr(GREY, denoise(noisy, 25, ufldl_core.train(whitening=each, patches=20_000)).image)
        for each in ("frequency", "zca")
    )
    assert filtered > raw - 0.3 > psnr(GREY, noisy) + 5


@pytest.mark.parametrize("sigma", [10, 50])
@pytest.mark.slow
def test_sigma_is_estimated_beside_a_black_bar(sigma):
    noisy = add_noise(data.astronaut(), sigma)
    assert estimate_sigma(noisy) == pytest.approx(sigma, rel=0.08)
    noisy[:100] = 0
    assert estimate_sigma(noisy) == pytest.approx(sigma, rel=0.08)


def test_twelve_bits_in_sixteen_are_scored_on_their_own_scale():
    clean = data.camera()
    deep = (clean * (4095 / 255)).round().astype(np.uint16)
    expected = quality(clean, add_noise(clean, 25))
    assert quality(deep, add_noise(deep, 25 * 4095 / 255)) == pytest.approx(expected, rel=1e-3)


def test_quality_in_strips_equals_the_whole():
    clean = data.astronaut()
    noisy = add_noise(clean, 10).astype(float)
    ssim = metrics.structural_similarity(clean.astype(float), noisy, data_range=255, channel_axis=2)
    assert quality(clean, noisy) == pytest.approx((psnr(clean, noisy), ssim))
