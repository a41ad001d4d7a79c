"""Time Gabor fits and encoding beside SciPy, SPAMS and scikit-learn.

    python -m tests.benchmarks.analysis [FOLDER]

The data is FOLDER's IMAGES.mat, or else the sample photographs. The encoders get the same atoms
and 100,000 patches; ours is timed with its whitening, the peers without.
"""

import os
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import spams
from scipy.optimize import least_squares
from sklearn.decomposition import sparse_encode
from threadpoolctl import threadpool_limits

import ufldl_core
from tests.benchmarks.measuring import require_one_blas_kernel, row, timed
from tests.core.analysis.examples import gabor
from ufldl_core.analysis.encoding import encode_patches
from ufldl_core.analysis.gabor import fit_gabors
from ufldl_core.analysis.new_patches import patches_for

PATCHES = 100_000
SLOW_SHARE = 20  # scikit-learn gets one patch in this many, and its time is scaled up


def scipy_r_squared(tile):
    """The usual fit: one `least_squares` from the spectrum's peak and the largest pixel."""
    pixels = tile[..., 0]
    peak = np.unravel_index(np.abs(np.fft.fft2(pixels, (64, 64))).argmax(), (64, 64))
    fy, fx = np.fft.fftfreq(64)[list(peak)]
    y, x = np.unravel_index(np.abs(pixels).argmax(), pixels.shape)
    start = [pixels[y, x], x, y, np.degrees(np.arctan2(fx, fy)), np.hypot(fx, fy), 0, 2, 3]
    fit = least_squares(lambda p: (p[0] * gabor(*p[1:], pixels.shape) - tile).ravel(), start)
    return 1 - 2 * fit.cost / np.sum(tile**2)


def gabor_rows(data):
    tiles = ufldl_core.train(data, "topographic-large").weight_tiles
    ours, fits = timed(lambda: fit_gabors(tiles), 3)
    theirs, scores = timed(lambda: [scipy_r_squared(tile) for tile in tiles])
    problem = "Gabor fits, 256 of 16 x 16"
    row(problem, "UFLDL Studio", f"{ours:.3f}", "1", f"mean R² {fits.r_squared.mean():.3f}")
    row("", "SciPy", f"{theirs:.3f}", f"{theirs / ours:.1f}", f"mean R² {np.mean(scores):.3f}")


def encoding_rows(data, **settings):
    run = ufldl_core.train(data, "sparse", **settings)
    patches = patches_for(run, data, None, patches=PATCHES, seed=1).patches
    white, atoms = run.whitening.apply(patches).astype(np.float32), run.weights.astype(np.float32)
    sparsity, few = run.settings.sparsity, white[: PATCHES // SLOW_SHARE]

    def cost(codes):
        errors = codes @ run.weights - white[: len(codes)]
        return np.sum(errors**2) + sparsity * np.abs(codes).sum(dtype=float)

    def by_spams():
        with threadpool_limits(1, "blas"):  # It spreads the patches over the cores itself.
            return spams.lasso(white.T, D=atoms.T, lambda1=sparsity / 2, numThreads=os.cpu_count())

    ours, codes = timed(lambda: encode_patches(run, patches), 3)
    side = run.settings.patch_size
    row(f"Encoding, {len(atoms)} atoms of {side} x {side}", "UFLDL Studio", f"{ours:.3f}", "1", "")

    def peer_row(name, seconds, theirs):
        excess = cost(codes[: len(theirs)]) / cost(theirs) - 1
        row("", name, f"{seconds:.3f}", f"{seconds / ours:.1f}", f"our cost {excess:+.3%}")

    seconds, sparse = timed(by_spams, 2)
    peer_row("SPAMS lasso", seconds, sparse.T.toarray())
    for algorithm in ("lasso_cd", "lasso_lars"):
        job = partial(sparse_encode, few, atoms, algorithm=algorithm, alpha=sparsity / 2, n_jobs=-1)
        seconds, theirs = timed(job, 2)
        peer_row(f"scikit-learn {algorithm}, from {len(few):,}", seconds * SLOW_SHARE, theirs)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' convergence warnings
    require_one_blas_kernel()
    source = [Path(sys.argv[1]) / "IMAGES.mat"] if sys.argv[1:] else []
    row("problem", "by", "seconds", "times ours", "quality")
    row(*"-----")
    gabor_rows(source)
    encoding_rows(source)
    encoding_rows(source, patch_size=16, features=512, sparsity=0.6)
