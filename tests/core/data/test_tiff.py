import imagecodecs
import numpy as np
import pytest
import tifffile
from matplotlib import colormaps
from numpy.testing import assert_array_equal
from PIL import Image

from tests.core.data.scenes import chosen, items_in, scene, scenes
from ufldl_core.data import open_dataset, read_frames, read_image, read_picture
from ufldl_core.errors import DataError

COLOUR = scene(96, 128, 3)
FRAMES = scenes(5, 40, 50)
SIX = scenes(4, 30, 40, 6)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def stacks_in(path, **values):
    return open_dataset([path], chosen(**values)).stacks


@pytest.mark.parametrize("metadata", [None, {}])
@pytest.mark.parametrize("place", ["first", "above", "last", "unflagged first", "unflagged last"])
def test_a_thumbnail_is_neither_the_picture_nor_data(path, place, metadata):
    flags = {} if "unflagged" in place else {"subfiletype": 1}
    flags |= {"subifds": 1} if place == "above" else {}
    pages = [(np.asarray(Image.fromarray(COLOUR).reduce(4)), flags), (COLOUR, {})]
    with tifffile.TiffWriter(path) as writer:
        for image, options in reversed(pages) if "last" in place else pages:
            writer.write(image, metadata=metadata, **options)
    assert_array_equal(read_image(path), COLOUR)


def test_a_small_page_that_shows_something_else_is_data(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(COLOUR)
        writer.write(scene(24, 32, 3, seed=1))
    assert [stack.shape for stack in stacks_in(path)] == [(96, 128, 3), (24, 32, 3)]


@pytest.mark.parametrize("options", [{"imagej": True}, {"imagej": True, "byteorder": ">"}, {}])
def test_a_stack_under_one_directory(path, options):
    deep = FRAMES.astype(np.uint16) * 9
    tifffile.imwrite(path, deep[..., 0], truncate=True, **options)
    assert_array_equal(items_in(path), deep)
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(DataError, match="truncated"):
        items_in(path)


@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
@pytest.mark.parametrize("storage", [{"tile": (32, 32)}, {"rowsperstrip": 8}, {}])
@pytest.mark.parametrize("kept", [0.5, 0.999])
def test_truncation_is_found_before_any_decoder_could_pad_it(path, storage, compression, kept):
    tifffile.imwrite(path, COLOUR, compression=compression, **storage)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(DataError, match="truncated"):
        stacks_in(path)


@pytest.mark.parametrize("count", [2, 3, 4, 6])
@pytest.mark.parametrize("planar", ["separate", "contig"])
def test_planes_are_channels_and_not_colours(path, count, planar):
    image = SIX[0, ..., :count]
    stored = np.moveaxis(image, 2, 0) if planar == "separate" else image
    tifffile.imwrite(path, stored, photometric="minisblack", planarconfig=planar)
    assert_array_equal(read_image(path), image)
    assert not stacks_in(path)[0].is_rgb


def test_four_stains_that_tifffile_tagged_as_rgba_keep_their_values(path):
    tifffile.imwrite(path, SIX[0, ..., :4], photometric="rgb")
    assert_array_equal(items_in(path)[0], SIX[0, ..., :4])


@pytest.mark.parametrize("images", [COLOUR[None], SIX, SIX[:1, ..., :2]], ids=["rgb", "6", "2"])
def test_an_array_whose_rows_were_written_as_pages(path, images):
    tifffile.imwrite(path, images.squeeze(), photometric="minisblack")
    assert_array_equal(items_in(path), images)


@pytest.mark.parametrize("imagej", [False, True])
@pytest.mark.parametrize("table", ["viridis", "hot", "gray_r"])
def test_a_display_table_leaves_intensities_alone(path, imagej, table):
    colours = (colormaps[table](np.arange(256))[:, :3].T * 255).astype(np.uint16) * 256
    tifffile.imwrite(path, FRAMES[0, ..., 0], colormap=colours, imagej=imagej)
    assert_array_equal(read_image(path), FRAMES[0])
    assert_array_equal(items_in(path, tiff_pages="images")[0], colours.T[FRAMES[0, ..., 0]] >> 8)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True}),
        ("TZCYX", {"ome": True, "compression": "zlib"}),
        ("CZTYX", {"ome": True}),
        ("ZCTYX", {}),
    ],
)
def test_named_axes_give_channels_and_a_clip_for_each_depth(path, axes, options):
    clips = scenes(10, 20, 30, 6).reshape(2, 5, 20, 30, 6)
    stored = np.einsum(f"ZTYXC->{axes}", clips)
    tifffile.imwrite(path, stored, metadata={"axes": axes}, photometric="minisblack", **options)
    stacks = stacks_in(path)
    assert [(stack.first, stack.count) for stack in stacks] == [(0, 5), (5, 5)]
    assert_array_equal([stack.read(np.arange(5)) for stack in stacks], clips)
    assert_array_equal(read_frames(path).pixels, clips.reshape(10, 20, 30, 6))
    if "truncate" not in options:
        assert_array_equal(items_in(path, tiff_pages="images"), stored.reshape(60, 20, 30, 1))


def test_a_film_in_colour_and_one_written_page_by_page_are_each_one_clip(path):
    film = scenes(5, 20, 30, 3)
    tifffile.imwrite(path, film, imagej=True, metadata={"axes": "TYXS"})
    assert [(stack.count, stack.is_rgb) for stack in stacks_in(path)] == [(5, True)]
    assert_array_equal(items_in(path), film)
    with tifffile.TiffWriter(path) as writer:
        for frame in FRAMES:
            writer.write(frame[..., 0])
    assert [stack.count for stack in stacks_in(path)] == [5]


def test_the_pixel_size_and_profile_are_read(path):
    grey, profile = FRAMES[0, ..., 0], imagecodecs.cms_profile("srgb")
    tifffile.imwrite(path, grey, imagej=True, resolution=(4, 2), metadata={"unit": "nm"})
    assert (read_picture(path).pixel_size, read_picture(path).dpi) == ((0.25, 0.5, "nm"), None)
    tifffile.imwrite(path, grey, ome=True, metadata={"PhysicalSizeX": 3, "PhysicalSizeY": 5})
    assert read_picture(path).pixel_size == (3, 5, "µm")
    tifffile.imwrite(
        path, COLOUR / 255, photometric="rgb", resolution=(300, 72), iccprofile=profile
    )
    assert (read_picture(path).dpi, read_picture(path).icc_profile) == ((300, 72), profile)


def test_an_ome_file_that_lost_only_its_description_is_refused(path):
    tifffile.imwrite(path, np.moveaxis(SIX, 3, 1), ome=True, metadata={"axes": "TCYX"})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(DataError, match="truncated"):
        stacks_in(path)
