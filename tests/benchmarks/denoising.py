"""PSNR and seconds of the denoiser, beside the K-SVD protocol on SPAMS.

    python -m tests.benchmarks.denoising [FOLDER]

Pictures are turned grey and get unclipped noise of σ = 25. Times include learning, and are the
best of three. Without a folder, scikit-image's photographs are used.
"""

import sys
from pathlib import Path

import numpy as np
import spams
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from skimage import data
from threadpoolctl import threadpool_limits

from tests.benchmarks.measuring import require_one_blas_kernel, row, timed
from ufldl_core.tasks.denoising import denoise, denoise_dct
from ufldl_core.tasks.noise import add_noise
from ufldl_core.tasks.quality import quality

SIGMA = 25
SIDE = 8
ROUNDS = 10
TRAINING_PATCHES = 40_000


def spams_codes(patches, atoms, sigma):
    error = (1.15 * sigma * SIDE) ** 2
    return spams.omp(patches.T, np.asfortranarray(atoms.T), L=SIDE**2 // 2, eps=error)


def ksvd(noisy, sigma):
    """Elad and Aharon's protocol, in float32, with one power step in place of each atom's SVD."""
    waves = np.cos(np.outer(np.arange(16), np.arange(SIDE)) * np.pi / 16)
    waves[1:] -= waves[1:].mean(axis=1, keepdims=True)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    atoms = np.kron(waves, waves).astype(np.float32)
    windows = sliding_window_view(noisy, (SIDE, SIDE))
    patches = windows.reshape(-1, SIDE**2)
    means = patches.mean(axis=1, keepdims=True)
    patches -= means
    sample = patches[np.random.default_rng(0).permutation(len(patches))[:TRAINING_PATCHES]]
    for _ in range(ROUNDS):
        codes = spams_codes(sample, atoms, sigma).tocsr()
        residuals = sample - codes.T @ atoms
        for j in np.flatnonzero(np.diff(codes.indptr)):
            entries = slice(*codes.indptr[j : j + 2])
            users, values = codes.indices[entries], codes.data[entries]
            unexplained = residuals[users] + np.outer(values, atoms[j])
            atoms[j] = values @ unexplained
            atoms[j] /= np.linalg.norm(atoms[j])
            residuals[users] = unexplained - np.outer(unexplained @ atoms[j], atoms[j])
    estimates = (spams_codes(patches, atoms, sigma).T @ atoms + means).reshape(windows.shape)
    counts = np.full_like(noisy, 30 / sigma)
    sums, (height, width) = counts * noisy, windows.shape[:2]
    for y, x in np.ndindex(SIDE, SIDE):
        sums[y : y + height, x : x + width] += estimates[:, :, y, x]
        counts[y : y + height, x : x + width] += 1
    return sums / counts


def on_spams(noisy, sigma):
    with threadpool_limits(1, "blas"):  # SPAMS has its own threads, which BLAS's would fight
        return ksvd(noisy, sigma)


METHODS = {
    "ours": lambda noisy, sigma: denoise(noisy, sigma).image,
    "our DCT": lambda noisy, sigma: denoise_dct(noisy, sigma).image,
    "SPAMS": on_spams,
}


def pictures(folder):
    if folder:
        found = {path.stem: Image.open(path) for path in sorted(Path(folder).iterdir())}
    else:
        names = ("astronaut", "camera", "chelsea", "coffee")
        found = {name: Image.fromarray(getattr(data, name)()) for name in names}
    return {name: np.asarray(image.convert("L")) for name, image in found.items()}


def measure(method, clean):
    noisy = add_noise(clean, SIGMA)
    seconds, result = timed(lambda: method(noisy, SIGMA), 3)
    return quality(clean, result).psnr, seconds


def print_row(name, figures):
    row(name, *(f"{value:.2f}" for value in np.ravel(figures)))


def main(folder=None):
    require_one_blas_kernel()
    print("| picture | " + " | ".join(f"{name}, dB | seconds" for name in METHODS) + " |")
    print("|-" * (1 + 2 * len(METHODS)) + "|")
    rows = []
    for name, clean in pictures(folder).items():
        rows.append([measure(method, clean) for method in METHODS.values()])
        print_row(name, rows[-1])
    print_row("mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
