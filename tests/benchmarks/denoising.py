"""Denoising beside the `bm3d` package, and inpainting beside scikit-image's biharmonic.

    python -m tests.benchmarks.denoising [FOLDER] [--sigma 15 25 50] [--large]

Pictures are turned grey. They get unclipped noise, by default of σ = 25, or lose half of their
pixels. Times include learning. Without a folder, scikit-image's photographs are used. `--large`
instead denoises a colour picture of 12 megapixels, and gives the time and the peak memory.
It needs `pip install bm3d`, which has a licence of its own.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data
from skimage.restoration import inpaint_biharmonic

from tests.benchmarks.measuring import row, timed
from ufldl_core import denoise, inpaint
from ufldl_core.tasks.noise import add_noise
from ufldl_core.tasks.quality import quality


def pictures(folder):
    if folder:
        found = {path.stem: Image.open(path) for path in sorted(Path(folder).iterdir())}
    else:
        names = ("astronaut", "camera", "chelsea", "coffee")
        found = {name: Image.fromarray(getattr(data, name)()) for name in names}
    return {name: np.asarray(image.convert("L")) for name, image in found.items()}


def denoisers(sigma, clean):
    from bm3d import bm3d

    noisy = add_noise(clean, sigma)
    return {
        "Ours": lambda: denoise(noisy, sigma).image,
        "bm3d": lambda: 255 * bm3d(noisy / 255, sigma / 255),
    }


def inpainters(clean):
    missing = np.random.default_rng(0).random(clean.shape) < 0.5
    damaged = np.where(missing, 0.0, clean)
    return {
        "Ours": lambda: inpaint(damaged, missing).image,
        "Biharmonic": lambda: inpaint_biharmonic(damaged, missing),
    }


def race(title, methods, cleans):
    """A row for each method: its PSNR on each picture and their mean, and its seconds."""
    figures = {}
    for clean in cleans.values():
        for name, method in methods(clean).items():
            seconds, result = timed(method)
            figures.setdefault(name, []).append((quality(clean, result).psnr, seconds))
    for name, (scores, seconds) in ((name, np.transpose(each)) for name, each in figures.items()):
        cells = (*scores, scores.mean(), seconds.mean(), seconds.max())
        row(f"{title}: {name}", *(f"{value:.2f}" for value in cells))


def denoise_large():
    import resource

    clean = np.tile(data.coffee(), (8, 7, 1))[:3000, :4000]
    noisy = add_noise(clean, 25).round().clip(0, 255).astype(np.uint8)
    seconds, result = timed(lambda: denoise(noisy).image)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # as Linux counts
    print(f"{quality(clean, result).psnr:.2f} dB in {seconds:.1f} s and {gigabytes:.2f} GB")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--sigma", type=float, nargs="*", default=[25])
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    denoise(add_noise(data.camera()[:64, :64], 25))  # loads the kernels
    if arguments.large:
        denoise_large()
        return
    cleans = pictures(arguments.folder)
    row("", *cleans, "Mean dB", "Mean seconds", "Longest")
    print("|-" * (len(cleans) + 4) + "|")
    for sigma in arguments.sigma:
        race(f"σ = {sigma:g}", partial(denoisers, sigma), cleans)
    race("Half missing", inpainters, cleans)


if __name__ == "__main__":
    main()
