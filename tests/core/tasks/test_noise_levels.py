"""The denoiser's defaults, on the noise that people's pictures really have, and on none."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import convolve
from skimage.data import brick

from tests import corpus
from ufldl_core import denoise
from ufldl_core.tasks.noise_estimation import estimate_noise, estimate_sigma
from ufldl_core.tasks.quality import quality

COLOUR = corpus.pictures("colour")[2, :128, :128]


def as_jpeg(picture, level):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=level)
    return np.asarray(Image.open(file))


def with_demosaiced_noise(clean, sigma):
    """Noise on a Bayer sensor, spread to the other channels by bilinear interpolation."""
    noise = np.random.default_rng(0).normal(0, sigma, clean.shape[:2])
    filters = (np.indices(noise.shape) % 2).sum(axis=0)
    square, cross = np.outer([1, 2, 1], [1, 2, 1]), np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]])
    planes = [
        convolve(noise * (filters == c), k / 4) for c, k in enumerate((square, cross, square))
    ]
    return corpus.add_noise(clean + np.dstack(planes), 0)


def assert_the_default_is_near_the_best(clean, noisy, gain):
    image, sigma, _ = denoise(noisy)
    default = quality(clean, image).psnr
    assert default > quality(clean, noisy).psnr + gain
    for factor in (0.8, 1.25):
        assert quality(clean, denoise(noisy, factor * sigma).image).psnr < default + 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("noisy", "gain"),
    [
        (as_jpeg(corpus.add_noise(COLOUR, 25), 90), 6),
        (as_jpeg(corpus.add_noise(COLOUR, 20), 70), 4),
        (with_demosaiced_noise(COLOUR, 15), 4),
    ],
    ids=["fine JPEG", "coarse JPEG", "demosaiced"],
)
def test_correlated_noise(noisy, gain):
    assert_the_default_is_near_the_best(COLOUR, noisy, gain)


@pytest.mark.slow
@pytest.mark.parametrize(("sigma", "level"), [(25, 50), (10, 75)])
def test_white_noise_whose_finest_grain_a_jpeg_has_lost(sigma, level):
    clean = brick()[:160, :160]
    noisy = as_jpeg(corpus.add_noise(clean, sigma), level)
    told = quality(clean, denoise(noisy, sigma).image).psnr
    assert quality(clean, denoise(noisy).image).psnr > told - 0.5


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["photographs", "text", "drawings", "microscopy", "stars"])
def test_white_noise_clipped_or_not(kind):
    clean = corpus.pictures(kind)[0, :112, :112]
    assert_the_default_is_near_the_best(clean, corpus.add_noise(clean, 20), gain=1.5)


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [None, 20])
def test_one_red_pixel_changes_nothing(sigma):
    clean = corpus.pictures("photographs")[1, :96, :96]
    grey = corpus.add_noise(clean, 20)
    marked = np.dstack([grey] * 3)
    marked[0, 0] = 255, 0, 0
    result = denoise(marked, sigma).image[8:]
    assert (result == result[..., :1]).all()
    expected = quality(clean[8:], denoise(grey, sigma).image[8:]).psnr
    assert quality(clean[8:], result[..., 0]).psnr > expected - 0.1


def test_noise_in_one_channel_is_found_there():
    noisy = COLOUR + np.random.default_rng(0).normal(0, [20, 0, 0], COLOUR.shape)
    noise = estimate_noise(noisy)
    deviations = np.linalg.norm(np.linalg.inv(noise.axes) * noise.spectra.mean(axis=1), axis=1)
    np.testing.assert_allclose(deviations, [20, 0, 0], atol=2.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    ["photographs", "colour", "text", "scans", "drawings", "textures", "microscopy", "digits"],
)
def test_a_clean_picture_is_all_but_untouched(kind):
    for clean in corpus.pictures(kind)[:3, :128, :128]:
        least = 40 if kind == "scans" else 45  # the paper's grain is noise
        assert quality(clean, denoise(clean).image).psnr > least


@pytest.mark.parametrize("how", ["offset", "tiny-unit"])
def test_the_estimate_follows_the_unit(how):
    noisy = corpus.add_noise(corpus.pictures("photographs")[:1], 10)
    (spoiled,) = corpus.spoil(noisy, how)
    unit = np.ptp(spoiled) / np.ptp(noisy)
    assert estimate_sigma(spoiled) / unit == pytest.approx(estimate_sigma(noisy[0]), rel=1e-3)
