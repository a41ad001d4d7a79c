import numpy as np
import pytest
from PIL import Image
from skimage.restoration import inpaint_biharmonic

import ufldl_core
from tests import corpus
from ufldl_core import UfldlError, inpaint
from ufldl_core.cli.dispatch import main
from ufldl_core.progress import Cancelled, watching
from ufldl_core.tasks.holes import fill_smoothly, scribble
from ufldl_core.tasks.quality import quality

pytestmark = pytest.mark.slow

GREY = corpus.pictures("photographs")[1, :96, :96]
COLOUR = corpus.pictures("colour")[2, :96, :96]
HALF = np.random.default_rng(0).random((96, 96)) < 0.5


def biharmonic(clean, mask):
    return inpaint_biharmonic(
        clean.astype(float), mask, channel_axis=2 if clean.ndim == 3 else None
    )


@pytest.mark.parametrize("clean", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("mask", "gain"), [(HALF, 1.5), (scribble(96, 96), 0.5)], ids=["half", "text"]
)
def test_it_beats_biharmonic_and_keeps_what_is_known(clean, mask, gain):
    damaged = clean.copy()
    damaged[mask] = 255
    image, missing, note = inpaint(damaged, mask)
    assert quality(clean, image).psnr > quality(clean, biharmonic(clean, mask)).psnr + gain
    np.testing.assert_array_equal(image[~mask], clean[~mask], strict=True)
    assert (missing == mask).all()
    assert not note
    assert (damaged[mask] == 255).all()


def test_nan_alpha_and_mask_files_agree(tmp_path):
    expected = inpaint(GREY, HALF).image
    damaged = np.where(HALF, 0, GREY).astype(np.uint8)
    np.save(tmp_path / "nan.npy", np.where(HALF, np.nan, GREY))
    Image.fromarray(damaged).save(tmp_path / "plain.png")
    Image.fromarray(np.dstack([damaged, ~HALF * np.uint8(255)])).save(tmp_path / "alpha.png")
    Image.fromarray(HALF).save(tmp_path / "mask.png")
    Image.fromarray(np.dstack([0 * damaged, HALF * np.uint8(255)])).save(tmp_path / "layer.png")

    def result(name, *mask):
        out = tmp_path / "out.npy"
        flags = [word for each in mask for word in ("--mask", str(tmp_path / each))]
        assert main(["inpaint", str(tmp_path / name), *flags, "--out", str(out)]) == 0
        return np.load(out)

    np.testing.assert_allclose(result("nan.npy"), expected, atol=0.51)
    np.testing.assert_array_equal(result("plain.png", "mask.png"), expected)
    np.testing.assert_array_equal(result("plain.png", "layer.png"), expected)
    opaque = np.dstack([expected, np.full_like(GREY, 255)])
    np.testing.assert_array_equal(result("alpha.png"), opaque)
    mask = str(tmp_path / "mask.png")
    assert main(["inpaint", str(tmp_path / "plain.png"), "--mask", mask, "--out", mask]) == 1


def test_a_mask_leaves_other_transparency_alone_and_ignores_what_it_hides():
    logo = np.dstack([np.full((40, 40), 50), np.full((40, 40), 255)]).astype(np.uint8)
    logo[:, 20:] = 200, 0
    mask = np.zeros((40, 40), bool)
    mask[10:20, 17:20] = True
    np.testing.assert_array_equal(inpaint(logo, mask).image, logo)


def test_nan_in_one_channel_keeps_the_others_whatever_the_unit():
    clean = COLOUR[:48, :48] * 1e-9 + 1.0
    damaged = clean.copy()
    damaged[HALF[:48, :48], 0] = np.nan
    image = inpaint(damaged).image
    np.testing.assert_array_equal(image[..., 1:], clean[..., 1:])
    assert np.std(image - clean) < 5e-9


def test_a_large_hole_gets_a_smooth_fill_and_a_note():
    ramp = np.add.outer(np.arange(120.0), np.arange(100.0))
    mask = np.zeros(ramp.shape, bool)
    mask[30:90, 25:75] = True
    image, _, note = inpaint(ramp, mask)
    assert f"{48 * 38:,} pixels" in note
    np.testing.assert_allclose(image, ramp, atol=2)
    np.testing.assert_allclose(fill_smoothly(ramp, mask), ramp, atol=2)  # a plane is harmonic


def test_a_learned_basis_does_better_than_a_random_one():
    learned, random = (
        quality(
            GREY, inpaint(GREY, HALF, ufldl_core.train(preset=name, patches=4000, **more)).image
        ).psnr
        for name, more in (("sparse", {"max_iterations": 30}), ("random", {}))
    )
    assert learned > max(random + 0.5, quality(GREY, biharmonic(GREY, HALF)).psnr)


@pytest.mark.parametrize("shape", [(1, 2), (1, 30), (5, 3, 3), (9, 9, 1), (3, 9, 20), (2, 8, 8, 3)])
def test_small_pictures_and_stacks(shape):
    damaged = np.full(shape, 7.0)
    damaged.flat[0] = damaged.flat[-1 if damaged.size > 2 else 0] = np.nan
    np.testing.assert_allclose(inpaint(damaged).image, np.full(shape, 7.0), strict=True)


@pytest.mark.parametrize(
    ("mask", "message"),
    [(np.ones((96, 96)), "Every pixel"), (HALF[:9], "9 x 96, and the picture 96 x 96")],
)
def test_refusals(mask, message):
    with pytest.raises(UfldlError, match=message):
        inpaint(GREY, mask)


def test_progress_rises_and_cancels():
    fractions = []

    def watch(stage, fraction):
        if stage == "Inpainting":
            fractions.append(fraction)
            if fraction > 0.5:
                raise Cancelled

    with watching(watch), pytest.raises(Cancelled):
        inpaint(GREY, HALF)
    assert np.diff(fractions).min() > -1e-9
