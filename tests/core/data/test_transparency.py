import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ufldl_core
from tests.core.data.scenes import chosen, items_in, scene
from ufldl_core.data import as_source, open_dataset, read_image, read_picture

COLOUR, GREY = scene(channels=3), scene(seed=1)
ALPHA = np.clip(np.arange(50) * 20 - 300, 0, 255).astype(np.uint8) * np.ones((40, 1), np.uint8)
RGBA = np.dstack([COLOUR, ALPHA])


def viewed(image):
    paper = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(paper, image.convert("RGBA")))[..., :3].astype(float)


SHOWN = viewed(Image.fromarray(RGBA))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.gif"])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_every_format_gives_what_a_viewer_shows(tmp_path, name, mode):
    Image.fromarray(RGBA).convert(mode).save(tmp_path / name, lossless=True)
    with Image.open(tmp_path / name) as image:
        expected = viewed(image)
    assert_allclose(np.broadcast_to(read_image(tmp_path / name), (40, 50, 3)), expected, atol=1)


@pytest.mark.parametrize("mode", ["P", "L", "RGB"])
def test_a_transparent_colour_is_hidden(tmp_path, mode):
    image = Image.fromarray(COLOUR // 64 * 64).convert(mode)
    image.save(tmp_path / "a.png", transparency=image.getpixel((0, 0)))
    with Image.open(tmp_path / "a.png") as saved:
        expected = viewed(saved)
    assert (expected[0, 0] == 255).all()
    assert_array_equal(np.broadcast_to(read_image(tmp_path / "a.png"), (40, 50, 3)), expected)


def test_16_bits_and_premultiplied_colours(tmp_path):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(RGBA * np.uint16(257)))
    assert_allclose(read_image(tmp_path / "a.png") / 257, SHOWN, atol=1)
    keyed = Image.fromarray(GREY[..., 0] * np.uint16(9))
    keyed.save(tmp_path / "b.png", transparency=9 * int(GREY[0, 0, 0]))
    expected = np.where(GREY[0, 0, 0] == GREY, 65535, GREY * np.uint16(9))
    assert_array_equal(read_image(tmp_path / "b.png"), expected)
    multiplied = np.dstack([COLOUR * (ALPHA[..., None] / 255), ALPHA]).astype(np.float32) / 255
    tifffile.imwrite(tmp_path / "a.tif", multiplied, photometric="rgb", extrasamples=["assocalpha"])
    assert_allclose(read_image(tmp_path / "a.tif") * 255, SHOWN, atol=1)
    assert_allclose(read_picture(tmp_path / "a.tif").pixels[:, 20:] * 255, COLOUR[:, 20:], atol=0.1)


@pytest.mark.parametrize(
    ("data", "white"),
    [
        (RGBA, 255),
        (RGBA / 255, 1),
        (RGBA.astype(float), 255),
        (np.stack([RGBA] * 2), 255),
        (np.moveaxis(np.stack([RGBA] * 2), 3, 1), 255),
        (Image.fromarray(RGBA), 255),
        ([RGBA, RGBA[:30]], 255),
    ],
    ids=["bytes", "unit", "floats", "nhwc", "nchw", "pillow", "list"],
)
def test_arrays_are_blended_too(data, white):
    stack = open_dataset(as_source(data), chosen()).stacks[0]
    assert_allclose(stack.read(np.arange(1))[0] * (255 / white), SHOWN, atol=1)


def test_what_is_hidden_changes_nothing():
    other = RGBA.astype(float)
    other[ALPHA == 0, :3] = np.nan
    first, second = (ufldl_core.load_patches(each, patches=500) for each in (RGBA * 1.0, other))
    assert_array_equal(first, second)


@pytest.mark.parametrize(("ink", "expected"), [(0, 255 - GREY), (255, GREY)])
def test_a_drawing_in_alpha_alone_shows_whatever_its_ink(tmp_path, ink, expected):
    drawing = np.dstack([np.full((40, 50, 3), ink, np.uint8), GREY])
    Image.fromarray(drawing).save(tmp_path / "a.png")
    np.save(tmp_path / "a.npy", drawing)
    for name in ("a.png", "a.npy"):
        assert_array_equal(read_image(tmp_path / name), expected.repeat(3, axis=2))


def test_a_fourth_stain_is_not_alpha_unless_the_user_says_so(tmp_path):
    stains = scene(channels=4)
    np.save(tmp_path / "a.npy", stains)
    assert_array_equal(items_in(tmp_path / "a.npy")[0], stains)
    assert_array_equal(items_in(tmp_path / "a.npy", alpha="ignore")[0], stains[..., :3])
    blended = items_in(tmp_path / "a.npy", alpha="blend")[0]
    assert_allclose(blended, viewed(Image.fromarray(stains)), atol=1)
    Image.fromarray(RGBA).save(tmp_path / "a.png")
    assert_array_equal(items_in(tmp_path / "a.png", alpha="channel")[0], RGBA)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg", "a.webp"])
def test_a_picture_comes_upright_with_its_alpha_and_metadata(tmp_path, name):
    exif, profile = Image.Exif(), imagecodecs.cms_profile("srgb")
    exif[274], exif[272] = 6, "Camera"
    image = Image.fromarray(COLOUR if name == "a.jpg" else RGBA)
    image.save(tmp_path / name, exif=exif, icc_profile=profile, dpi=(300, 150), lossless=True)
    picture, kept = read_picture(tmp_path / name), Image.Exif()
    kept.load(picture.exif)
    assert (kept[272], kept.get(274), picture.icc_profile) == ("Camera", None, profile)
    if name != "a.webp":
        assert picture.dpi == pytest.approx((150, 300), abs=0.1)
    if name != "a.jpg":
        assert_array_equal(picture.alpha, np.rot90(ALPHA, -1))
        assert_array_equal(picture.pixels[20:], np.rot90(COLOUR, -1)[20:])
