"""Varied pictures for the tests, clean and spoiled as real data is.

Everything comes from scikit-image's wheel or from a seeded generator, so nothing is downloaded.

    clean = corpus.pictures("text")                       # (n, h, w) uint8, read-only
    spoiled = corpus.spoil(clean, "hot-pixels")           # a list of n arrays
    folder = corpus.write(spoiled, tmp_path / "data")     # one file for each

A spoiler leaves the scene as it was, so a right result on its output is the clean set's result.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

SHIPPED = Path(find_spec("skimage").origin).parent / "data"
PHOTOGRAPHS = "astronaut.png chelsea.png coffee.png motorcycle_left.png rocket.jpg"
WORDS = "the quick brown fox jumps over a lazy dog while five boxing wizards vex 1024 of them"


def _shipped(names, mode="L"):
    """A maker that cuts squares at random from these files, in turn."""

    def make(index, side, random):
        files = names.split()
        picture = _read(files[index % len(files)], mode, side)
        top, left = (random.integers(length - side + 1) for length in picture.shape[:2])
        return picture[top : top + side, left : left + side]

    return make


@cache
def _read(name, mode, side):
    """A shipped file, halved if it is large, since photographs are sharp only at half size."""
    with Image.open(SHIPPED / name) as file:
        picture = file.convert(mode)
    if min(picture.size) >= 2 * side:
        picture = picture.reduce(2)
    short = max(0, side - min(picture.size))
    return np.pad(picture, [(0, short)] * 2 + [(0, 0)] * (mode == "RGB"), "reflect")


def _to_uint8(values):
    return np.clip(np.round(values), 0, 255).astype(np.uint8)


def _text(index, side, random):
    page, font = Image.new("L", (side, side), 255), ImageFont.load_default(11 + index % 4)
    for top in range(-4, side, 15):
        line = " ".join(random.choice(WORDS.split(), side // 12))
        ImageDraw.Draw(page).text((-random.integers(20), top), line, fill=0, font=font)
    return np.array(page)


def _drawing(index, side, random):
    page = Image.new("L", (side, side), 255)
    pen = ImageDraw.Draw(page)
    for _ in range(side // 12):
        pen.line(random.integers(0, side, 4).tolist(), fill=0, width=int(random.integers(1, 3)))
    for _ in range(side // 48):
        pen.circle(random.integers(0, side, 2).tolist(), int(random.integers(6, 40)), outline=0)
    return np.array(page)


def _points(per_pixel, blur, floor):
    """A maker of bright points on a dark ground, with a power law of fluxes and photon noise."""

    def make(index, side, random):
        flux, count = np.zeros((side, side)), max(1, round(per_pixel * side * side))
        flux[tuple(random.integers(0, side, (2, count)))] = 1 + random.pareto(1.5, count)
        light = 25 * 2 * np.pi * blur**2 * gaussian_filter(flux, blur)
        return _to_uint8(random.poisson(floor + light))

    return make


def _face(index, side, random):
    faces = np.load(SHIPPED / "lfw_subset.npy", mmap_mode="r")[:100]  # the rest are not faces
    return _to_uint8(255 * faces[index % 100])


def _digit(index, side, random):
    """The digit `index % 10`, white on black, in a size, weight and slant of its own."""
    card, font = Image.new("L", (64, 64)), ImageFont.load_default(int(random.integers(44, 62)))
    centre, weight = (32 + random.normal(0, 2, 2)).tolist(), int(random.integers(1, 4))
    pen = ImageDraw.Draw(card)
    pen.text(centre, str(index % 10), fill=255, font=font, anchor="mm", stroke_width=weight)
    return np.array(card.rotate(random.normal(0, 10), Image.Resampling.BILINEAR).reduce(4))


def _noise(index, side, random):
    return _to_uint8(random.normal(128, 25, (side, side)))


def _clouds(index, side, random):
    """Gaussian noise with a photograph's 1/f spectrum: correlated, but not sparse."""
    radius = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2))
    radius[0, 0] = np.inf
    field = np.fft.ifft2(np.fft.fft2(random.normal(size=(side, side))) / radius).real
    return _to_uint8(128 + 25 * field / field.std())


_MAKERS = {
    "photographs": _shipped(f"camera.png {PHOTOGRAPHS}"),
    "colour": _shipped(PHOTOGRAPHS, "RGB"),
    "text": _text,
    "scans": _shipped("page.png text.png"),
    "drawings": _drawing,
    "textures": _shipped("brick.png grass.png gravel.png"),
    "microscopy": _shipped("ihc.png cell.png retina.jpg"),
    "spots": _points(per_pixel=0.004, blur=1.5, floor=12),
    "stars": _points(per_pixel=0.002, blur=0.8, floor=4),
    "galaxies": _shipped("hubble_deep_field.jpg"),
    "faces": _face,
    "digits": _digit,
    "noise": _noise,
    "clouds": _clouds,
}
KINDS = tuple(_MAKERS)
SMALL = {"faces": 100, "digits": 1000}  # centred objects of 25 and 16 pixels, and how many
STRUCTURELESS = ("noise", "clouds")  # nothing sparse is there to be found


@cache
def pictures(kind, count=None, side=160, seed=0):
    """Clean pictures of one of `KINDS`: (count, side, side) uint8, with 3 channels for colour.

    There are six by default. The kinds in `SMALL` have a size and a number of their own.
    """
    random = np.random.default_rng([seed, *kind.encode()])
    count = count or SMALL.get(kind, 6)
    made = np.array([_MAKERS[kind](index, side, random) for index in range(count)])
    made.flags.writeable = False  # the tests share it
    return made


def _mark(clean, value, random):
    """Set about one pixel in 10,000, and at least three, to `value`."""
    marked = clean.copy()
    count = max(3, np.prod(clean.shape[:3]) // 10_000)
    marked[tuple(random.integers(0, length, count) for length in clean.shape[:3])] = value
    return marked


def _unit(clean):
    return clean.astype(np.float32) / 255


def _margin(clean, value):
    """Replace a corner of each picture, as outside a map's coverage."""
    holed = _unit(clean)
    holed[:, : clean.shape[1] // 5, : clean.shape[2] // 4] = value
    return holed


def _huge_patch(clean, random):
    spoiled = _unit(clean)
    middle = clean.shape[1] // 2
    patch = spoiled[random.integers(len(clean)), middle - 4 : middle + 4, middle - 4 : middle + 4]
    patch[:] = random.normal(0, 1e4, patch.shape)
    return spoiled


def _mixed_depths(clean, random):
    """One picture fills its 16 bits, and the others come from a 12-bit camera."""
    return [one.astype(np.uint16) * (16 if index else 257) for index, one in enumerate(clean)]


def _hidden(clean, random):
    """Add a border that is fully transparent, with noise beneath."""
    count, height, width = clean.shape[:3]
    framed = random.integers(0, 256, (count, height + 8, width + 8, 4), dtype=np.uint8)
    framed[..., 3] = 0
    framed[:, 4:-4, 4:-4, :3] = clean.reshape(count, height, width, -1)
    framed[:, 4:-4, 4:-4, 3] = 255
    return framed


def _in_alpha(clean, random):
    """Black ink whose opacity holds the picture, which shows on white as the clean one, in grey."""
    ink = np.zeros((*clean.shape[:3], 4), np.uint8)
    ink[..., 3] = 255 - _to_uint8(clean.reshape(*clean.shape[:3], -1).mean(axis=-1))
    return ink


_SPOILERS = {
    "no-data": lambda clean, random: _mark(_unit(clean), -9999, random),
    "no-data-margin": lambda clean, random: _margin(clean, -9999),
    "nan": lambda clean, random: _mark(_unit(clean), np.nan, random),
    "nan-margin": lambda clean, random: _margin(clean, np.nan),
    "hot-pixels": lambda clean, random: _mark(clean.astype(np.uint16) + 100, 65535, random),
    "huge-patch": _huge_patch,
    "offset": lambda clean, random: clean / 255 + 1e6,
    "tiny-unit": lambda clean, random: clean * 1e-12,
    "mixed-depths": _mixed_depths,
    "hidden": _hidden,
    "in-alpha": _in_alpha,
}
SPOILERS = tuple(_SPOILERS)


def spoil(clean, how, seed=0):
    """The pictures damaged in one of the ways in `SPOILERS`, as a list of arrays."""
    return list(_SPOILERS[how](clean, np.random.default_rng(seed)))


def add_noise(clean, sigma, seed=0):
    """A picture, or several, with Gaussian noise of `sigma` grey levels, as uint8."""
    return _to_uint8(clean + np.random.default_rng(seed).normal(0, sigma, clean.shape))


def write(pictures, folder):
    """Write each picture to `folder` as people would, PNG if it can hold it and otherwise TIFF."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, picture in enumerate(pictures):
        if picture.dtype == np.uint8 or (picture.dtype == np.uint16 and picture.ndim == 2):
            Image.fromarray(picture).save(folder / f"{index:04}.png", compress_level=1)
        else:
            photometric = "rgb" if picture.ndim == 3 else "minisblack"
            tifffile.imwrite(folder / f"{index:04}.tif", picture, photometric=photometric)
    return folder
