from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from scipy.io import savemat
from scipy.ndimage import gaussian_filter
from skimage import data

from tests.core.data.scenes import chosen, items_in, matlab_columns, scene, scenes
from ufldl_core.data import open_dataset
from ufldl_core.errors import SettingError


@pytest.fixture
def through_npy(tmp_path):
    def read(array, **values):
        np.save(tmp_path / "data.npy", array)
        return items_in(tmp_path / "data.npy", **values)

    return read


@pytest.fixture
def through_mat(tmp_path):
    def read(array, **values):
        savemat(tmp_path / "data.mat", {"data": array})
        return items_in(tmp_path / "data.mat", **values)

    return read


@pytest.mark.parametrize("count", [30, 64, 192, 400])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("planar", [False, True])
def test_a_matrix_shows_its_direction_size_and_colour_order(
    through_npy, count, channels, transposed, planar
):
    patches = scenes(count, 8, 8, channels)
    rows = (np.moveaxis(patches, 3, 1) if planar else patches).reshape(count, -1)
    assert_array_equal(through_npy(rows.T if transposed else rows), patches)


@pytest.mark.parametrize("channels", [1, 3])
def test_matlab_matrices_are_column_major_in_either_direction(through_mat, channels):
    patches = scenes(121, 8, 8, channels)
    assert_array_equal(through_mat(matlab_columns(patches)), patches)
    assert_array_equal(through_mat(matlab_columns(patches).T), patches)


def test_white_filters_are_told_by_where_their_energy_lies(through_mat):
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:8, :8][:, None] - rng.uniform(0, 7, (2, 121, 1, 1))
    filters = np.exp(-(y**2 + x**2) / 4)[..., None] * rng.normal(size=(121, 8, 8, 3))
    assert_array_equal(through_mat(matlab_columns(filters).T), filters)


@pytest.mark.parametrize("axes", ["nhw", "hwn", "nhwc", "nchw", "hwcn"])
@pytest.mark.parametrize("size", [(5, 30, 41), (32, 32, 32), (50, 50, 20), (200, 8, 8)])
def test_a_stack_shows_its_image_axis(through_npy, axes, size):
    images = scenes(*size, channels=3 if "c" in axes else 1)
    assert_array_equal(through_npy(np.einsum(f"nhwc->{axes}", images)), images)


@pytest.mark.parametrize("axes", ["hw", "hwc", "chw"])
@pytest.mark.parametrize("size", [(64, 64), (100, 192), (45, 65)])
def test_one_picture_is_not_taken_for_patches(through_npy, axes, size):
    image = scenes(1, *size, channels=3 if "c" in axes else 1)
    assert_array_equal(through_npy(np.einsum(f"nhwc->{axes}", image)), image)


def test_three_or_four_planes_are_colours_only_if_they_show_one_scene(through_npy):
    grey = scenes(4, 30, 40)
    assert_array_equal(through_npy(grey[:3, ..., 0]), grey[:3])
    assert_array_equal(through_npy(np.moveaxis(grey[..., 0], 0, 2)), grey)
    rgba = np.dstack([scene(channels=3), np.full((40, 50), 255, np.uint8)])
    assert_array_equal(through_npy(rgba)[0], rgba[..., :3])


def test_frames_of_a_film_are_not_taken_for_a_spatial_axis(through_npy):
    start, end = scenes(2, 30, 40).astype(float)
    film = np.linspace(start, end, 50)
    assert_array_equal(through_npy(film[..., 0]), film)
    assert_array_equal(through_npy(np.moveaxis(film[..., 0], 0, 2)), film)


def test_overlapping_windows_in_order_are_not_taken_for_a_picture(through_npy):
    windows = np.lib.stride_tricks.sliding_window_view(scene()[..., 0], (8, 8))
    assert_array_equal(through_npy(windows.reshape(-1, 64)), windows.reshape(-1, 8, 8, 1))


@pytest.mark.parametrize("side", [7, 8])
@pytest.mark.parametrize("end", [0, -1])
def test_a_label_column_is_found_at_either_end(through_npy, side, end):
    patches = scenes(100, side, side)
    rows = patches.reshape(100, -1)
    table = np.insert(rows, side**2 if end else 0, np.arange(100) % 10, axis=1)
    assert_array_equal(through_npy(table), patches)


def test_a_long_matrix_with_a_blank_stretch_is_not_a_picture(through_npy):
    patches = scenes(3000, 8, 8)
    patches[1000:2000] = 0
    assert_array_equal(through_npy(patches.reshape(3000, 64)), patches)


def test_a_square_matrix_of_noise_asks_for_its_layout(through_npy):
    noise = np.random.default_rng(0).normal(size=(64, 64))
    with pytest.raises(SettingError, match="layout='rows' or layout='columns'") as refusal:
        through_npy(noise)
    assert refusal.value.setting == "layout"
    assert_array_equal(through_npy(noise, layout="rows"), noise.reshape(64, 8, 8, 1))
    assert_array_equal(through_npy(noise, layout="columns"), noise.T.reshape(64, 8, 8, 1))
    assert_array_equal(through_npy(noise, layout="hw"), noise.reshape(1, 64, 64, 1))


@pytest.mark.parametrize(("height", "width"), [(12, 10), (4, 16)])
def test_oblong_items_ask_for_their_shape(through_npy, height, width):
    items = scenes(400, height, width)
    with pytest.raises(SettingError, match=f"{height}x{width}.*item_shape"):
        through_npy(items.reshape(400, -1))
    assert_array_equal(through_npy(items.reshape(400, -1), item_shape=f"{height}x{width}"), items)


def test_tiny_colour_patches_ask_for_their_colour_order(through_npy):
    items = scenes(400, 3, 3, 3)
    with pytest.raises(SettingError, match="colour_order"):
        through_npy(items.reshape(400, -1))
    assert_array_equal(through_npy(items.reshape(400, -1), colour_order="interleaved"), items)


def test_every_guess_can_be_overridden(through_npy):
    rows = scenes(50, 8, 8, 3).reshape(50, -1)
    forced = through_npy(rows, pixel_order="column-major", colour_order="planar")
    assert_array_equal(forced, [row.reshape((8, 8, 3), order="F") for row in rows])
    stack = scenes(6, 20, 20)[..., 0]
    assert through_npy(stack, layout="hwn").shape == (20, 6, 20, 1)


@pytest.mark.parametrize(
    ("shape", "values", "setting"),
    [
        ((50, 64), {"layout": "nhw"}, "layout"),
        ((2, 2, 2000), {"layout": "hwc"}, "layout"),
        ((5, 6, 7, 8), {}, "layout"),
        ((5, 20, 30, 30), {}, "layout"),
        ((5, 20, 20), {"item_type": "vectors"}, "item_type"),
        ((121, 192), {}, "layout"),
        ((128, 256, 20), {}, "layout"),
        ((50, 64), {"item_shape": "9x9"}, "item_shape"),
        ((506, 14), {}, "item_shape"),
        ((500, 65), {}, "label_column"),
    ],
)
def test_a_layout_that_cannot_be_names_its_setting(shape, values, setting):
    with pytest.raises(SettingError, match=setting) as refusal:
        open_dataset(np.random.default_rng(0).normal(size=shape), chosen(**values))
    assert refusal.value.setting == setting


def test_the_reading_is_reported_and_reproduces_itself(tmp_path):
    path = tmp_path / "patches.mat"
    savemat(path, {"patches": matlab_columns(scenes(1200, 8, 8, 3))})
    dataset = open_dataset([path], chosen())
    assert dataset.summary == "1,200 colour items of 8 x 8, one per column, planar, column-major"
    assert dataset.reading == {
        "variable": "patches",
        "layout": "columns",
        "item_type": "pictures",
        "item_shape": "8x8x3",
        "pixel_order": "column-major",
        "colour_order": "planar",
    }
    assert open_dataset([path], chosen(**dataset.reading)).fingerprint() == dataset.fingerprint()


@pytest.mark.parametrize("noise", [0, 40, 120])
@pytest.mark.parametrize("size", [(20, 64, 128), (150, 50, 70)])
@pytest.mark.parametrize("axes", ["nhw", "hwn"])
def test_a_noisy_film_of_a_still_scene_shows_its_time_axis(through_npy, axes, size, noise):
    film = scene(*size[1:]) + np.random.default_rng(0).normal(0, noise, (*size, 1))
    assert_array_equal(through_npy(np.einsum(f"nhwc->{axes}", film)), film)


def test_oblong_items_sorted_by_subject_are_not_one_image(through_mat):
    subjects = scenes(5, 86, 40)[..., 0].astype(float)
    subjects = gaussian_filter(subjects, (0, 3, 3))
    shots = np.array([each[step : step + 60] for each in subjects for step in range(26)])
    with pytest.raises(SettingError, match=r"60x40.*item_shape"):
        through_mat(matlab_columns(shots).T)
    assert_array_equal(through_mat(matlab_columns(shots).T, item_shape="60x40")[..., 0], shots)


@pytest.mark.parametrize("size", [(120, 900), (64, 200)])
def test_a_panorama_is_one_picture(through_npy, size):
    assert_array_equal(through_npy(scene(*size)[..., 0])[0], scene(*size))


def signals(kind, count, size):
    rng = np.random.default_rng(0)
    if kind == "mixed":
        return rng.laplace(size=(count, size)) @ rng.normal(size=(size, size))
    if kind == "tones":  # whose period is a patch's side
        phases = np.arange(size) * 2 * np.pi / 8 + rng.uniform(0, 7, (count, 1))
        return np.sin(phases) + 0.2 * rng.normal(size=(count, size))
    widths = {"noise": 0, "spectra": (0, 2), "series": 2}
    return gaussian_filter(rng.normal(size=(count, size)), widths[kind])


@pytest.mark.parametrize(
    ("kind", "count", "size"),
    [
        *[(kind, 1000, size) for kind in ("noise", "mixed", "spectra") for size in (20, 48)],
        *[(kind, 1000, size) for kind in ("mixed", "spectra", "tones") for size in (9, 16, 64)],
        ("series", 500, 32),
        ("series", 500, 64),
        ("tones", 2000, 256),
        ("mixed", 45, 2),
    ],
)
@pytest.mark.parametrize("transposed", [False, True])
def test_vectors_are_never_taken_for_pictures(through_npy, kind, count, size, transposed):
    vectors = signals(kind, count, size)
    stored = vectors.T if transposed else vectors
    with pytest.raises(SettingError, match="item_type='vectors'"):
        through_npy(stored)
    assert_array_equal(through_npy(stored, item_type="vectors"), vectors)


@pytest.mark.parametrize("side", [2, 3, 4])
def test_the_smallest_patches_show_that_they_are_pictures(through_npy, side):
    patches = scenes(600, 12, 12)[:, 4 : 4 + side, 4 : 4 + side]
    assert_array_equal(through_npy(patches.reshape(600, -1)), patches)


def test_vectors_lose_their_labels_and_ask_when_nearly_square(through_npy):
    vectors, labels = signals("spectra", 90, 20), np.arange(90) % 3
    read = through_npy(np.c_[vectors, np.eye(3)[labels]], item_type="vectors")
    assert_array_equal(read, vectors)
    read = through_npy(np.c_[labels, vectors], item_type="vectors", label_column="first")
    assert_array_equal(read, vectors)
    with pytest.raises(SettingError, match="layout='rows'"):
        through_npy(vectors[:12], item_type="vectors")
    assert_array_equal(through_npy(vectors[:12], item_type="vectors", layout="rows"), vectors[:12])


@pytest.mark.parametrize("channels", [2, 6])
@pytest.mark.parametrize("axes", ["hwc", "nhwc", "hwcn"])
def test_any_number_of_channels_is_kept(through_npy, axes, channels):
    images = scenes(12 if "n" in axes else 1, 30, 40, channels)
    assert_array_equal(through_npy(np.einsum(f"nhwc->{axes}", images)), images)
    assert_array_equal(through_npy(np.moveaxis(images, 3, 1), layout="nchw"), images)
    rows = images.reshape(len(images), -1)
    assert_array_equal(through_npy(rows[[0, -1]], item_shape=f"30x40x{channels}"), images[[0, -1]])


def test_each_clip_of_an_array_is_a_stack():
    clips = scenes(15, 20, 30).reshape(3, 5, 20, 30)
    stacks = open_dataset(clips, chosen(layout="nthw")).stacks
    assert [stack.first for stack in stacks] == [0, 5, 10]
    assert_array_equal([stack.read(np.arange(5))[..., 0] for stack in stacks], clips)


@pytest.mark.parametrize(
    ("name", "count", "shape"),
    [
        ("sima_example.h5", 20, (128, 256, 1)),
        ("usps.mat", 2007, (16, 16, 1)),
        ("semeion.data", 1593, (16, 16, 1)),
    ],
)
def test_real_files(name, count, shape):
    path = Path("../shared/data/field", name)
    if not path.exists():
        pytest.skip("the file is not part of the project")
    dataset = open_dataset([path], chosen())
    assert (dataset.count, dataset.item_shape) == (count, shape)
    assert dataset.reading.get("pixel_order", "row-major") == "row-major"


def drawn(draw):
    items = []
    for number in range(60):
        image = Image.new("L", (16, 16))
        draw(ImageDraw.Draw(image), number)
        items.append(np.asarray(image)[..., None])
    return np.array(items)


def test_digits_stand_upright_whichever_way_they_were_flattened(through_mat, through_npy):
    digits = drawn(lambda pen, n: pen.text((3 + n % 2, -2), str(n % 10), 255, font_size=16))
    for through in (through_mat, through_npy):
        assert_array_equal(through(digits.reshape(60, -1)), digits)
        assert_array_equal(through(matlab_columns(digits).T), digits)
    shoes = drawn(lambda pen, n: pen.ellipse((n % 2, 4, 15, 10 + n % 3), 255))
    assert_array_equal(through_npy(shoes.reshape(60, -1), item_type="pictures"), shoes)


@pytest.mark.parametrize("transposed", [False, True])
def test_wavelengths_and_times_are_not_values(through_npy, transposed):
    spectra = signals("spectra", 300, 20)
    table = np.c_[np.arange(301) / 256, np.r_[[np.linspace(900, 400, 20)], spectra]].round(3)
    for stored in (table, table[1:], table[:, 1:]):
        read = through_npy(stored.T if transposed else stored, item_type="vectors")
        assert_array_equal(read, spectra.round(3))
    assert_array_equal(through_npy(table, item_type="vectors", label_column="none"), table)


@pytest.mark.parametrize("axes", ["nhw", "hwn"])
def test_a_film_that_pans_in_fits_shows_its_time_axis(through_npy, axes):
    wide, lefts = scene(50, 200), np.cumsum(np.arange(70) % 10 < 7)
    film = np.array([wide[:, left : left + 80] for left in lefts])
    assert_array_equal(through_npy(np.einsum(f"nhwc->{axes}", film)), film)


def test_a_stereo_pair_and_small_patches_of_six_channels(through_npy):
    wide, patches = scene(40, 60), scenes(50, 4, 4, 6)
    pair = np.dstack([wide[:, :50], wide[:, 10:]])
    assert_array_equal(through_npy(pair)[0], pair)
    assert_array_equal(through_npy(patches), patches)


@pytest.mark.parametrize("picture", ["camera", "brick", "text"])
def test_every_window_of_a_photograph_in_order_is_a_patch(picture):
    windows = np.lib.stride_tricks.sliding_window_view(getattr(data, picture)(), (16, 16))
    assert open_dataset(windows[::2, ::2].reshape(-1, 256), chosen()).item_shape == (16, 16, 1)


@pytest.mark.parametrize("rows", [300, 3000])
@pytest.mark.parametrize("seed", range(3))
def test_uncorrelated_columns_of_their_own_scales_or_means_are_asked_about(rows, seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(rows, 64))
    for table in (
        noise * np.exp(rng.normal(size=64)),
        noise / np.arange(1, 65),  # as principal components are
        noise * np.where(np.arange(64) == 9, 100, 1),
        noise + 3 * rng.normal(size=64),
        rng.poisson(np.exp(rng.normal(size=64)), (rows, 64)),
    ):
        with pytest.raises(SettingError, match="item_type='vectors'"):
            open_dataset(table, chosen())
        assert open_dataset(table, chosen(item_shape="8x8")).item_shape == (8, 8, 1)
    for white in (noise, noise**3, 5 + rng.laplace(size=(rows, 64)), noise > 1):
        assert open_dataset(white, chosen()).item_shape == (8, 8, 1)
