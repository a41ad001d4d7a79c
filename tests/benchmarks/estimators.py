"""`estimators.ICA` against scikit-learn's FastICA, whitening included, on planted sources."""

import time

import numpy as np
from sklearn.decomposition import FastICA

from tests.benchmarks.measuring import require_one_blas_kernel
from ufldl_core.estimators import ICA

SAMPLES, SOURCES = 200_000, 64


def amari_distance(product):
    """0 where the unmixing undoes the mixing, up to order and scale."""
    size = np.abs(product)
    excess = sum((size.sum(axis) / size.max(axis) - 1).sum() for axis in (0, 1))
    return excess / (2 * len(size) * (len(size) - 1))


def race(flat, seed):
    random = np.random.default_rng(seed)
    sources = random.laplace(scale=0.5**0.5, size=(SAMPLES, SOURCES))
    sources[:, :flat] = random.uniform(-(3**0.5), 3**0.5, (SAMPLES, flat))
    mixing = random.normal(size=(SOURCES, SOURCES))
    X = sources @ mixing.T
    entries = {
        "ours": (ICA(random_state=seed), X),
        "FastICA": (FastICA(random_state=seed), X),
        "tuned FastICA": (FastICA(whiten_solver="eigh", random_state=seed), X.astype(np.float32)),
    }
    for name, (estimator, data) in entries.items():
        began = time.perf_counter()
        estimator.fit(data)
        yield name, (time.perf_counter() - began, amari_distance(estimator.components_ @ mixing))


def main():
    ICA().fit(np.random.default_rng(0).laplace(size=(5000, 4)))
    require_one_blas_kernel()
    for flat in (0, SOURCES // 2, SOURCES):
        results = [dict(race(flat, seed)) for seed in range(3)]
        for name in results[0]:
            seconds, distance = np.median([each[name] for each in results], axis=0)
            print(f"{flat} uniform sources, {name}: {seconds:.2f} s, Amari distance {distance:.5f}")


if __name__ == "__main__":
    main()
