import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from tests.core.data.scenes import chosen, items_in, scene, scenes
from ufldl_core.data import list_arrays, open_dataset, read_image
from ufldl_core.errors import DataError

GREY, COLOUR = scene(), scene(channels=3)


@pytest.mark.parametrize("name", ["a.PNG", "a.bmp", "a.ppm", "a.tif", "a.webp"])
def test_lossless_formats(tmp_path, name):
    Image.fromarray(COLOUR).save(tmp_path / name, lossless=True)
    assert_array_equal(read_image(tmp_path / name), COLOUR, strict=True)
    assert list_arrays(tmp_path / name) == []


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.pgm", "a.tif", "a.gif"])
def test_grey_stays_grey(tmp_path, name):
    Image.fromarray(GREY[..., 0]).save(tmp_path / name)
    assert_array_equal(read_image(tmp_path / name), GREY, strict=True)


@pytest.mark.parametrize("image", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("name", ["a.png", "a.tif", "raw.pnm", "plain.pnm"])
def test_16_bits_are_kept(tmp_path, image, name):
    deep, path = image.astype(np.uint16) * 251 + 3, tmp_path / name
    kind = 2 + (image is COLOUR)
    if name == "a.png":
        path.write_bytes(imagecodecs.png_encode(deep.squeeze()))
    elif name == "a.tif":
        tifffile.imwrite(path, deep.squeeze(), byteorder=">", compression="lzw")
    elif name == "raw.pnm":
        path.write_bytes(f"P{kind + 3}\n50 40\n65535\n".encode() + deep.astype(">u2").tobytes())
    else:
        path.write_text(f"P{kind}\n# plain\n50 40\n65535\n" + " ".join(map(str, deep.ravel())))
    assert_array_equal(read_image(path), deep, strict=True)


def test_float_planar_and_inverted_tiff(tmp_path):
    path, floats = tmp_path / "a.tiff", COLOUR.astype(np.float32) / 7 - 3
    tifffile.imwrite(path, np.moveaxis(floats, 2, 0), photometric="rgb", planarconfig="separate")
    assert_array_equal(read_image(path), floats, strict=True)
    tifffile.imwrite(path, 255 - GREY[..., 0], photometric="miniswhite")
    assert_array_equal(read_image(path), GREY)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_palette_alpha_and_one_bit(tmp_path, name):
    path = tmp_path / name
    indexed = Image.fromarray(COLOUR).quantize(16)
    indexed.save(path)
    assert_array_equal(
        read_image(path), np.reshape(indexed.getpalette(), (-1, 3))[np.asarray(indexed)]
    )
    for image in (GREY, COLOUR):
        Image.fromarray(np.dstack([image, GREY])).save(path)
        assert_array_equal(items_in(path, alpha="ignore")[0], image)
    Image.fromarray(GREY[..., 0] > 128).save(path)
    assert_array_equal(read_image(path), 255 * (GREY > 128))


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk(tmp_path, name):
    inks = np.dstack([255 - COLOUR, np.zeros_like(GREY)])
    options = {"quality": 100} if name == "a.jpg" else {}
    Image.frombytes("CMYK", (50, 40), inks.tobytes()).save(tmp_path / name, **options)
    assert_allclose(read_image(tmp_path / name).astype(int), COLOUR, atol=3)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation_agrees_with_pillow(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(COLOUR).save(tmp_path / name, exif=exif)
    with Image.open(tmp_path / name) as image:
        assert_array_equal(read_image(tmp_path / name), ImageOps.exif_transpose(image))


def test_every_page_is_an_image_and_a_lost_page_is_noticed(tmp_path):
    path, pages = tmp_path / "pages.tif", scenes(5, 20, 30)
    with tifffile.TiffWriter(path) as writer:
        for page in pages:
            writer.write(page[..., 0])
            writer.write(page[::4, ::4, 0], subfiletype=1)
    assert_array_equal(items_in(path), pages)
    with pytest.raises(DataError, match="5 images"):
        read_image(path)
    with tifffile.TiffFile(path) as tiff:
        third = tiff.pages[4].offset
    path.write_bytes(path.read_bytes()[:third])
    with pytest.raises(DataError, match="truncated"):
        items_in(path)


@pytest.mark.parametrize("image", [GREY[..., 0], GREY, COLOUR, scene(64, 64)[..., 0]])
def test_an_npy_can_be_one_image(tmp_path, image):
    np.save(tmp_path / "a.npy", image)
    assert_array_equal(read_image(tmp_path / "a.npy"), np.atleast_3d(image), strict=True)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.bmp", "a.ppm", "a.webp"])
def test_a_truncated_image_is_refused(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(COLOUR).save(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(DataError, match="damaged"):
        read_image(path)


@pytest.mark.parametrize("side", [17_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    content = bytearray(imagecodecs.png_encode(COLOUR))
    content[16:24] = struct.pack(">2I", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(DataError, match="250 megapixels"):
        open_dataset([tmp_path / "huge.png"], chosen())
