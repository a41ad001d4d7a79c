import numpy as np
import pytest
from PIL import Image
from skimage import data, metrics

import ufldl_core
from ufldl_core.errors import UfldlError
from ufldl_core.export.picture import check_picture_path, save_picture
from ufldl_core.kernels.pursuit import Stop, pursue
from ufldl_core.kernels.threads import cores
from ufldl_core.progress import Cancelled, watching
from ufldl_core.tasks.denoising import denoise, denoise_dct
from ufldl_core.tasks.noise import add_noise, estimate_sigma, quality
from ufldl_core.tasks.pictures import load_picture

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
        (coded,) = pursue(plane, 30 + np.arange(12), atoms, Stop(residual=1))
    for left in range(12):
        patch = plane[0, 1:5, left : left + 5].ravel().astype(float)
        support, estimate = plain_pursuit(patch - patch.mean(), atoms.reshape(40, -1), 19)
        assert coded.support[left][coded.codes[left] != 0].tolist() == support
        np.testing.assert_allclose(coded.estimates[left], estimate + patch.mean(), atol=1e-3)


def test_learning_beats_cosines_which_beat_the_noise():
    noisy = add_noise(GREY, 25)
    learned, fixed = (psnr(GREY, method(noisy, 25).image) for method in (denoise, denoise_dct))
    assert learned > fixed + 0.1
    assert fixed > psnr(GREY, noisy) + 6


def test_colour_beats_its_channels_taken_apart():
    noisy = add_noise(COLOUR, 25)
    apart = np.dstack([denoise(noisy[..., channel], 25).image for channel in range(3)])
    assert psnr(COLOUR, denoise(noisy, 25).image) > psnr(COLOUR, apart) + 1


@pytest.mark.parametrize("sigma", [20, None])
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
        (np.zeros((3, 9, 9)), 1, "not a picture"),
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


@pytest.mark.parametrize(
    ("name", "dtype", "channels"),
    [
        *((name, np.uint16, 3) for name in ("a.PNG", "a.tif", "a.ppm", "a.npy")),
        *((name, np.uint8, 4) for name in ("a.png", "a.tif", "a.webp")),
        *((name, np.uint16, 4) for name in ("a.png", "a.tif")),
        ("a.png", np.uint8, 2),
        ("a.pgm", np.uint16, 1),
        ("a.bmp", np.uint8, 3),
        ("a.tiff", np.float32, 1),
    ],
)
def test_pictures_come_back_unchanged(tmp_path, name, dtype, channels):
    image = np.random.default_rng(0).integers(65536, size=(20, 30, channels)).astype(dtype)
    save_picture(image, tmp_path / name)
    np.testing.assert_array_equal(load_picture(tmp_path / name), image.squeeze(), strict=True)


def test_jpeg_takes_only_what_it_can_hold(tmp_path):
    with pytest.raises(UfldlError, match=r"uint16.*\.png, \.tif, \.npy or \.ppm"):
        check_picture_path(COLOUR.astype(np.uint16), tmp_path / "a.jpg")
    save_picture(COLOUR, tmp_path / "a.JPEG")
    with Image.open(tmp_path / "a.JPEG", formats=["JPEG"]) as file:
        assert psnr(COLOUR, np.asarray(file)) > 35
