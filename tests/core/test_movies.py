"""Space-time patches, the features that they give, and every command on such a run."""

import csv
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence
from scipy import ndimage

import ufldl_core
from tests import corpus
from tests.core.data.scenes import sampled
from ufldl_core.analysis.motion import measure_motion
from ufldl_core.cli import main
from ufldl_core.errors import SettingError

SMALL = {"patch_size": 4, "frames": 3, "patches": 1500, "features": 9, "max_iterations": 5}


def drifting(velocity, count=12, side=40, picture=0):
    """Frames (count, side, side) in which a photograph moves by (down, right) pixels a frame."""
    spectrum = np.fft.fft2(corpus.pictures("photographs", side=224)[picture])
    moved = (ndimage.fourier_shift(spectrum, np.multiply(velocity, t)) for t in range(count))
    middle = slice(112 - side // 2, 112 + side // 2)
    frames = np.array([np.fft.ifft2(each).real[middle, middle] for each in moved])
    return frames.clip(0, 255).round().astype(np.uint8)


CLIP, OTHER = drifting((0, 1)), drifting((1, 0), picture=1)


def save(frames, path):
    if path.suffix == ".npy":
        np.save(path, frames)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, frames, photometric="minisblack")
    elif path.suffix == ".gif":
        first, *rest = map(Image.fromarray, frames)
        first.save(path, save_all=True, append_images=rest)
    else:
        path.mkdir(exist_ok=True)
        for number, frame in enumerate(frames, 1):
            Image.fromarray(frame).save(path / f"frame{number}.png")
    return path


@pytest.mark.parametrize("name", ["clip.npy", "clip.tif", "clip.gif", "frames"])
def test_patches_are_windows_on_consecutive_frames(name, tmp_path):
    sample = sampled(save(CLIP, tmp_path / name), frames=5, colour="grey", patches=3000)
    _, start, top, left = sample.places.T
    windows = np.lib.stride_tricks.sliding_window_view(CLIP, (5, 8, 8))
    assert_array_equal(sample.patches, windows[start, top, left][..., None])
    assert set(start) == set(range(8))
    assert len(np.unique(sample.places, axis=0)) == 3000


def two_clips(how, folder):
    """The first is all even and the second all odd."""
    even, odd = CLIP & 254, OTHER | 1
    if how == "files":
        return [save(even, folder / "a.npy"), save(odd, folder / "b.npy")]
    if how == "cut":
        return save(np.concatenate([even, odd]), folder / "both.tif")
    if how == "array":
        return np.stack([even, odd])[..., None]
    names = {
        "folders": ("1/{}", "2/{}"),
        "stems": ("cat{}", "dog{}"),
        "numbers": ("clip1_{}", "clip2_{}"),
        "gap": ("f1{:02}", "f2{:02}"),
    }
    for name, frames in zip(names[how], (even, odd), strict=True):
        for number, frame in enumerate(frames):
            path = folder / f"{name.format(number)}.png"
            path.parent.mkdir(exist_ok=True)
            Image.fromarray(frame).save(path)
    return folder


@pytest.mark.parametrize("how", ["files", "cut", "array", "folders", "stems", "numbers", "gap"])
def test_no_patch_spans_two_clips(how, tmp_path):
    cleaning = "auto" if how == "cut" else "none"  # Only a cut has to be found from the values.
    sample = sampled(two_clips(how, tmp_path), frames=4, patches=3000, cleaning=cleaning)
    assert set(np.mean(sample.patches % 2, axis=(1, 2, 3, 4))) == {0, 1}


def test_the_preset_adapts_to_short_clips_and_stills_and_the_user_is_refused():
    assert ufldl_core.start(CLIP[:5], "movie", patches=500).run.shape == (5, 10, 10, 1)
    still = ufldl_core.start(CLIP[0], "movie", patches=500).run
    assert still.shape == (10, 10, 1)
    assert "stills" in still.notes[0]
    with pytest.raises(SettingError, match="at most 12"):
        sampled(CLIP, frames=13)


def test_saved_patches_are_ready_cut():
    patches = ufldl_core.load_patches(CLIP, frames=3, patch_size=4, patches=300)
    run = ufldl_core.train(patches, "movie", features=9, max_iterations=3)
    assert (run.shape, run.held_out) == ((3, 4, 4, 1), True)
    truth = run.whitening.apply(patches) @ run.weights.T
    assert_allclose(ufldl_core.encode(run, patches), truth, atol=1e-3)
    assert_allclose(ufldl_core.encode(run, patches[7]), truth[7:8], atol=1e-3)


def test_a_row_of_codes_names_the_file_of_its_first_frame(tmp_path):
    run = ufldl_core.train(save(CLIP, tmp_path / "frames"), "movie", **SMALL)
    codes, places, _ = ufldl_core.encode_with_places(run, patches=20)
    for row, file in enumerate(places["file"]):
        start = int(file.rpartition("frame")[2].removesuffix(".png")) - 1
        patch = CLIP[start:, places["top"][row] :, places["left"][row] :][:3, :4, :4]
        assert_allclose(ufldl_core.encode(run, patch)[0], codes[row], atol=1e-4)


@pytest.mark.parametrize(("direction", "speed"), [(0, 1), (60, 0.3), (200, 1.8), (270, 0.7)])
def test_the_motion_of_a_drifting_gabor(direction, speed):
    t, y, x = np.ogrid[-3:4, -8:8, -8:8]
    ahead = x * np.cos(np.radians(direction)) - y * np.sin(np.radians(direction))
    envelope = np.exp(-(x**2 + y**2) / 24 - t**2 / 12)
    travelling, standing = np.cos(ahead - speed * t), np.cos(ahead) * np.cos(speed * t)
    found = measure_motion((envelope * np.array([travelling, standing, 0 * standing]))[..., None])
    assert abs((found.direction[0] - direction + 180) % 360 - 180) < 3
    assert found.speed[0] == pytest.approx(speed, rel=0.1)
    assert found.directionality[0] > 0.5 > 0.05 > found.directionality[1]
    assert np.isnan(found.speed[2])


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "down", "right"), [("movie", -0.5, 0.5), ("sparse", 0, -1)])
def test_a_drifting_picture_gives_features_that_drift_with_it(preset, down, right):
    clips = np.array([drifting((down, right), 6, 150, picture) for picture in range(3)])
    small = {"patch_size": 8, "frames": 4, "patches": 8000, "features": 36, "components": 48}
    velocities = []
    for seed in range(3):  # The median of one run's 36 features varies by 0.03.
        run = ufldl_core.train(clips[..., None], preset, max_iterations=40, seed=seed, **small)
        table = ufldl_core.analyze(run)
        angle = np.radians(table["direction"])
        velocities.append(np.stack([-np.sin(angle), np.cos(angle)]) * table["speed"])
    assert_allclose(np.median(np.hstack(velocities), axis=1), (down, right), atol=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["rica", "topographic", "sparse-textbook", "dct", "pca"])
@pytest.mark.parametrize("whitening", ["auto", "frequency"])
def test_every_model_trains_and_resumes(preset, whitening):
    run = ufldl_core.train(CLIP, preset, **SMALL | {"max_iterations": 2, "whitening": whitening})
    assert ufldl_core.resume(run, CLIP, max_iterations=3).basis.shape == (9, 3, 4, 4, 1)


@pytest.mark.slow
@pytest.mark.parametrize("colour", ["grey", "keep"])
def test_every_command(colour, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", np.stack([CLIP, OTHER, CLIP.mT], axis=-1))
    small = f"clip.npy --preset movie --colour {colour} --patch-size 4 --frames 3 --patches 1500"
    commands = [
        f"patches {small} --out patches.npy",
        f"train {small} --features 9 --max-iterations 3 --out run.npz",
        "resume run.npz --max-iterations 5",
        f"sweep {small} --features 4,9 --max-iterations 2 --out sweep",
        "train clip.npy --start run.npz --patches 900 --max-iterations 1 --out on.npz",
        "summary run.npz",
        "analyze run.npz --out table.csv",
        "encode run.npz --patches 50 --out codes.npy",
        *(f"export run.npz --out basis.{end}" for end in ("png", "svg", "gif", "mat", "npy")),
        "export run.npz --movies strips --out training.gif",
        "compare run.npz on.npz --out compared.png",
        "compare basis.npy basis.mat",
    ]
    for command in commands:
        assert main(command.split()) == 0, command
    with Path("table.csv").open() as file:
        assert float(next(csv.DictReader(file))["speed"]) >= 0
    strips = np.atleast_3d(Image.open("basis.png").convert("L")).astype(int)
    with Image.open("basis.gif") as loop:
        frames = [np.atleast_3d(each.convert("L")) for each in ImageSequence.Iterator(loop)]
    assert len(frames) == 3
    for number, frame in enumerate(
        frames
    ):  # The first tile, enlarged 4 times. The GIF has margins.
        assert np.abs(strips[2:18, 2 + 20 * number :][:, :16] - frame[2:18, 54:70]).mean() < 3
