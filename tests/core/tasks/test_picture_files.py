"""Saving a restored picture: its values, its pages and its metadata."""

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms
from skimage import data

from ufldl_core.cli.dispatch import main
from ufldl_core.errors import UfldlError
from ufldl_core.export.picture import check_picture_path, save_picture
from ufldl_core.tasks.pictures import load_picture, open_picture
from ufldl_core.tasks.quality import quality

COLOUR = data.astronaut()[60:156, 170:250]
TAGS = ExifTags.Base


@pytest.mark.parametrize(
    ("name", "dtype", "channels"),
    [
        *((name, np.uint16, 3) for name in ("a.PNG", "a.tif", "a.ppm", "a.npy")),
        *((name, np.uint8, 4) for name in ("a.png", "a.tif", "a.webp")),
        *((name, np.uint16, 4) for name in ("a.png", "a.tif")),
        *((name, np.uint8, 1) for name in ("a.png", "a.bmp")),
        ("a.png", np.uint8, 2),
        ("a.pgm", np.uint16, 1),
        ("a.bmp", np.uint8, 3),
        ("a.tiff", np.float32, 1),
    ],
)
def test_pictures_come_back_unchanged(tmp_path, name, dtype, channels):
    image = np.random.default_rng(0).integers(65536, size=(20, 30, channels)).astype(dtype)
    save_picture(image.squeeze(), tmp_path / name)
    np.testing.assert_array_equal(load_picture(tmp_path / name), image.squeeze(), strict=True)


def test_jpeg_takes_only_what_it_can_hold(tmp_path):
    with pytest.raises(UfldlError, match=r"uint16.*\.png, \.tif, \.npy or \.ppm"):
        check_picture_path(COLOUR.astype(np.uint16), tmp_path / "a.jpg")
    save_picture(COLOUR, tmp_path / "a.JPEG")
    with Image.open(tmp_path / "a.JPEG", formats=["JPEG"]) as file:
        assert quality(COLOUR, np.asarray(file)).psnr > 35


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_a_turned_photograph_keeps_its_metadata_and_is_not_turned_twice(tmp_path, name):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif.update({TAGS.Orientation: 6, TAGS.Model: "Brownie"})
    exif[TAGS.ExifOffset] = {TAGS.ISOSpeedRatings: 3200}
    exif[TAGS.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    source = tmp_path / "photo.jpg"
    Image.fromarray(COLOUR).save(source, exif=exif, icc_profile=profile, dpi=(300, 150), quality=98)
    assert main(["denoise", str(source), "--sigma", "0", "--out", str(tmp_path / name)]) == 0

    with Image.open(tmp_path / name) as saved:
        kept = saved.getexif()
        assert saved.info["icc_profile"] == profile
        assert (kept[TAGS.Model], kept.get(TAGS.Orientation, 1)) == ("Brownie", 1)
        assert kept.get_ifd(TAGS.ExifOffset)[TAGS.ISOSpeedRatings] == 3200
        assert kept.get_ifd(TAGS.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] == "N"
        if name != "a.webp":
            assert tuple(map(float, saved.info["dpi"])) == pytest.approx((150, 300), abs=0.1)
        assert quality(np.rot90(COLOUR, -1), np.asarray(saved)).psnr > 33


def test_a_microscope_stack_keeps_its_pages_and_pixel_size(tmp_path):
    stack = np.random.default_rng(0).integers(4096, size=(5, 20, 30), dtype=np.uint16)
    about = {"unit": "um", "axes": "ZYX"}
    tifffile.imwrite(tmp_path / "in.tif", stack, imagej=True, resolution=(4, 2), metadata=about)
    original = open_picture(tmp_path / "in.tif")
    with pytest.raises(UfldlError, match=r"these 5 pages.*\.tif or \.npy"):
        save_picture(original.image, tmp_path / "out.png", original)
    save_picture(original.image, tmp_path / "out.tif", original)
    with tifffile.TiffFile(tmp_path / "out.tif") as saved:
        np.testing.assert_array_equal(saved.asarray(), stack, strict=True)
        assert (saved.imagej_metadata["unit"], saved.pages.first.resolution) == ("um", (4, 2))


def test_a_second_channel_is_a_page_and_not_alpha(tmp_path):
    planes = np.random.default_rng(0).integers(4096, size=(2, 20, 30), dtype=np.uint16)
    tifffile.imwrite(tmp_path / "in.tif", planes, imagej=True, metadata={"axes": "CYX"})
    np.testing.assert_array_equal(load_picture(tmp_path / "in.tif"), planes)
