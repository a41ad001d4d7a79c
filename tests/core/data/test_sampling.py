import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.core.data.scenes import chosen, numbered, sampled, scene, scenes
from ufldl_core import progress
from ufldl_core.data import ImageFilter, open_dataset, sample_patches
from ufldl_core.errors import DataError, SettingError


def corners(patches):
    """The positions of patches cut from `numbered` images."""
    return patches[:, 0, 0, 0].astype(int)


def letterboxed():
    images = scenes(3, 40, 30)
    images[:, :12] = images[:, -12:] = images[2] = 0
    return images


@pytest.mark.parametrize("shape", [(3, 40, 50), (900, 26, 25), (2, 600, 500)])
def test_patches_are_windows_and_none_comes_twice(shape):
    images = numbered(*shape)
    sample = sampled(images, {"held_out": 100}, patches=700)
    patches = np.concatenate([sample.patches, sample.evaluation])
    image, top, left = np.unravel_index(corners(patches), shape)
    truth = [images[n, y : y + 8, x : x + 8] for n, y, x in zip(image, top, left, strict=True)]
    assert_array_equal(patches, truth)
    assert len(set(corners(patches))) == 800
    assert (sample.held_out, sample.ready_cut) == (True, False)
    assert sample.patches.dtype == np.float32
    assert sample.patches.flags.c_contiguous
    assert sample.value_range == (sample.patches.min(), sample.patches.max())


def test_positions_are_uniform_and_shuffled():
    shape = (4, 407, 407)
    image, top, left = np.unravel_index(corners(sampled(numbered(*shape)).patches), shape)
    counts = np.histogramdd((image, top, left), (4, 5, 5))[0]
    assert np.sum((counts - 200) ** 2 / 200) < 150  # χ² with 99 degrees of freedom
    for coordinate in (image, top, left):
        assert abs(np.corrcoef(coordinate[1:], coordinate[:-1])[0, 1]) < 0.03


def test_only_the_seed_changes_the_patches():
    images = scenes(4, 520, 520)
    first = sampled(images, threads=1).patches
    assert_array_equal(sampled(images, {"held_out": 500}, threads=4).patches, first)
    assert_array_equal(sampled(np.asfortranarray(images, float)).patches, first)
    assert not np.array_equal(sampled(images, seed=1).patches, first)


@pytest.mark.parametrize(
    "data", [scenes(2, 30, 30), letterboxed(), scenes(50, 12, 12), scenes(9, 6, 30)]
)
def test_the_settings_used_reproduce_the_sample(data):
    options = {"held_out": 40}
    first = sampled(data, options)
    again = sampled(data, options, **dict(first.settings))
    assert first.notes
    assert not again.notes
    assert_array_equal(again.patches, first.patches)
    assert_array_equal(again.evaluation, first.evaluation)


def test_more_patches_than_exist_adapts_a_preset_and_refuses_the_user():
    images = numbered(2, 30, 30)
    assert len(set(corners(sampled(images).patches))) == 2 * 23 * 23
    sample = sampled(images, {"held_out": 10}, patches=1058)
    assert not sample.held_out
    assert len(set(corners(sample.evaluation)) & set(corners(sample.patches))) == 10
    with pytest.raises(SettingError, match="at most 1058") as refusal:
        sampled(images, patches=1059)
    assert refusal.value.setting == "patches"


@pytest.mark.parametrize(
    ("data", "usable"),
    [(numbered(2, 30, 30), 1058), (numbered(500, 8, 8), 500), (letterboxed(), 1058)],
)
def test_a_preset_leaves_a_tenth_of_a_small_set_to_judge_by(data, usable):
    sample = sampled(data, {"held_out": 2000})
    assert sample.held_out
    assert (sample.settings.patches, len(sample.evaluation)) == (
        usable - usable // 10,
        usable // 10,
    )
    assert len(np.unique(np.concatenate([sample.patches, sample.evaluation]), axis=0)) == usable
    assert f"{usable // 10} are held out" in sample.notes[-1]


def test_ready_cut_patches_are_used_whole_in_order_and_copied():
    patches = numbered(30, 12, 12)
    sample = sampled(patches)
    assert (sample.ready_cut, sample.settings.patch_size) == (True, 12)
    assert_array_equal(sample.patches, patches)
    assert not np.shares_memory(sample.patches, patches)
    assert not sampled(patches, patch_size=8).ready_cut
    with pytest.raises(SettingError, match="at most 30"):
        sampled(patches, patches=31)


def test_spare_ready_cut_patches_are_held_out():
    sample = sampled(numbered(100, 8, 8), {"held_out": 50}, patches=70)
    assert sample.held_out
    assert sorted([*corners(sample.patches), *corners(sample.evaluation)]) == [*range(0, 6400, 64)]


def test_a_patch_as_large_as_the_image_or_larger():
    images = scenes(5, 32, 32)
    assert_array_equal(sampled(images, patch_size=32).patches, images)
    with pytest.raises(SettingError, match="at most 32"):
        sampled(images, patch_size=33)
    with pytest.raises(SettingError, match="smaller patch_size"):
        sampled(images[:1], patch_size=32)
    with pytest.raises(SettingError, match="smaller downscale"):
        sampled(images, downscale=20)


@pytest.mark.parametrize(
    "image_filter", [None, ImageFilter(lambda image: np.roll(image, 9, axis=0) + 1, 0)]
)
def test_letterbox_bars_and_constant_images_give_no_patches(image_filter):
    sample = sampled(letterboxed(), {"image_filter": image_filter, "held_out": 5000})
    assert len(sample.patches) + len(sample.evaluation) == 2 * 23 * 23
    assert np.ptp(sample.unfiltered, axis=(1, 2, 3)).min() > 0
    if image_filter:
        assert not np.array_equal(sample.evaluation, sample.unfiltered)


def test_constant_images_are_refused():
    with pytest.raises(DataError, match="constant"):
        sampled(np.full((2, 700, 700, 3), (10, 20, 30), np.uint8))


def test_flat_patches_are_skipped_relative_to_their_image():
    image = scene(60, 60).astype(float) - 128
    image[:30] /= 100
    images = np.stack([image, 1000 * image])
    windows = np.lib.stride_tricks.sliding_window_view(image[..., 0], (8, 8))
    lively = np.sum(windows.std(axis=(2, 3)) >= 0.3 * image.std())
    assert len(sampled(images, skip_flat=0.3).patches) == 2 * lively


def test_flat_ready_cut_patches_are_skipped_only_on_request():
    patches = scenes(40, 8, 8)
    patches[::2] = 128
    assert len(sampled(patches).patches) == 40
    assert_array_equal(sampled(patches, skip_flat=0.1).patches, patches[1::2])


@pytest.mark.parametrize(
    ("dtype", "white", "gain"), [("u2", 4095, 1), ("f8", 4095, 1), ("f4", 1, 255)]
)
@pytest.mark.parametrize("count", [20, 300])  # Few patches are converted after they are cut.
def test_log_intensity(dtype, white, gain, count):
    images = (np.random.default_rng(0).random((3, 40, 50)) ** 4 * white).astype(dtype)
    plain, logged = (
        sampled(images, layout="nhw", patches=count, intensity=each).patches
        for each in ("plain", "log")
    )
    np.testing.assert_allclose(logged, np.log(1 + gain * plain.astype(float)), atol=1e-5)


def test_the_filter_sees_whole_images_and_the_border_is_kept_clear():
    shape = (2, 30, 40)
    options = {"image_filter": ImageFilter(lambda image: image - image.min(), 4), "held_out": 50}
    sample = sampled(numbered(*shape), options, patches=600)
    top, left = np.unravel_index(corners(sample.patches), shape[1:])
    assert (top.min(), top.max(), left.min(), left.max()) == (4, 18, 4, 28)
    assert_array_equal(sample.evaluation, sample.unfiltered % 1200)
    assert sample.unfiltered.max() > 1200


def test_grey_is_luma_and_downscaling_is_the_mean():
    images = scenes(20, 16, 16, 3)
    truth = images.reshape(20, 8, 2, 8, 2, 3).mean(axis=(2, 4)) @ [[0.299], [0.587], [0.114]]
    assert_allclose(sampled(images, colour="grey", downscale=2).patches, truth, rtol=1e-6)
    ramp = np.broadcast_to(np.arange(90.0)[:, None], (2, 60, 90, 1))
    steps = np.diff(
        sampled(ramp, {"image_filter": ImageFilter(np.copy, 2)}, downscale=1.5).patches, n=1, axis=2
    )
    assert_allclose(steps, 1.5, atol=0.15)


def test_grey_saved_as_rgb_is_noticed_and_converts_exactly():
    grey = scenes(2, 40, 40)
    rgb = grey.repeat(3, axis=3)
    assert "saved as RGB" in sampled(rgb, patches=99).notes[0]
    assert_array_equal(sampled(rgb, colour="grey").patches, sampled(grey).patches)


@pytest.mark.parametrize(("scale", "dtype"), [(1 / 255, float), (257, np.uint16), (1e-25, float)])
def test_units_change_nothing_but_the_scale(scale, dtype):
    images = letterboxed()[..., 0]
    scaled = sampled((images * float(scale)).astype(dtype), patches=200, skip_flat=0.3)
    plain = sampled(images, patches=200, skip_flat=0.3)
    assert_allclose(scaled.patches, plain.patches * scale, rtol=1e-6)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize("side", [8, 30])
def test_nan_and_inf_are_refused_without_cleaning(value, side):
    data = scenes(10, side, side).astype(float)[..., 0]
    data[3, 4, 5] = value
    with pytest.raises(DataError, match="NaN or Inf"):
        sampled(data, cleaning="none")
    assert np.isfinite(sampled(data).patches).all()


def test_a_preview_decodes_few_files_and_takes_what_they_hold(tmp_path):
    for number, image in enumerate(scenes(9, 30, 30)):
        Image.fromarray(image[..., 0]).save(tmp_path / f"{number}.png")
    assert len(sampled(tmp_path, {"max_images": 2}, patches=4000).patches) == 2 * 23 * 23


@pytest.mark.parametrize("data", [scenes(4, 300, 300), scenes(50, 8, 8).repeat(4000, axis=0)])
def test_peak_memory_is_little_more_than_the_result(data):
    settings = chosen(patches=200_000, threads=2)
    dataset = open_dataset(data, settings)
    tracemalloc.start()
    try:
        result = sample_patches(dataset, settings).patches.nbytes
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result < peak < 1.3 * result


def test_patches_past_free_memory_are_refused():
    huge = np.broadcast_to(scene(1000, 1000, 3), (200, 1000, 1000, 3))
    with pytest.raises(DataError, match=r"100,000,000 patches: 4\.9 TB is needed"):
        sampled(huge, patches=100_000_000, patch_size=64)


def test_cancelling_stops_the_pool():
    filtered = []

    def record(image):
        filtered.append(image.shape)
        return image

    def cancel_midway(stage, fraction):
        if stage == "Sampling patches" and fraction > 0:
            raise progress.Cancelled

    images = np.broadcast_to(scene(512, 512), (100, 512, 512, 1))
    with progress.watching(cancel_midway), pytest.raises(progress.Cancelled):
        sampled(images, {"image_filter": ImageFilter(record, 0)}, threads=2)
    assert 0 < len(filtered) < 20
    assert not [thread for thread in threading.enumerate() if "ufldl-read" in thread.name]
