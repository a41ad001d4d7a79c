"""The mathematics in plain NumPy, sharing no code with the product, for tests and benchmarks."""

import numpy as np
from scipy.optimize import minimize


def orthonormal(matrix):
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def unit(atoms):
    rows = np.reshape(atoms, (len(atoms), -1)).astype(float)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def torus(features, pool):
    """V, written out cell by cell."""
    side = round(features**0.5)
    groups = np.zeros((features, features))
    for top, left, down, across in np.ndindex(side, side, pool, pool):
        groups[top * side + left, (top + down) % side * side + (left + across) % side] = 1
    return groups


def penalty(codes, smoothing, groups=None, function="sqrt"):
    """ΣP over the rows of `codes`, and its gradient."""
    energies = codes**2 if groups is None else codes**2 @ groups.T
    if function == "cauchy":
        costs, slopes = np.log1p(energies), 2 / (1 + energies)
    elif function == "logcosh":
        roots = np.sqrt(energies + 1e-30)
        costs, slopes = np.logaddexp(roots, -roots) - np.log(2), np.tanh(roots) / roots
    else:
        costs = np.sqrt(smoothing + energies)
        slopes = 1 / costs
    return costs.sum(dtype=float), codes * (slopes if groups is None else slopes @ groups)


def ica_cost(weights, patches, smoothing=0.02):
    responses = patches @ weights.astype(patches.dtype).T
    return np.sqrt(responses * responses + smoothing).sum(dtype=float) / len(patches)


def lasso(atoms, patches, sparsity, steps=300):
    """Codes under the atoms at unit norm by FISTA, and their cost per patch."""
    atoms = unit(atoms).astype(patches.dtype)
    gram, drives = atoms @ atoms.T, patches @ atoms.T
    step = 1 / float(np.linalg.norm(gram, 2))
    codes = point = np.zeros_like(drives)
    for number in range(1, steps + 1):
        moved = point + step * (drives - point @ gram)
        latest = np.sign(moved) * np.maximum(np.abs(moved) - step * sparsity / 2, 0)
        codes, point = latest, latest + (number - 1) / (number + 2) * (latest - codes)
    total = np.square(codes @ atoms - patches).sum(dtype=float) + sparsity * np.abs(codes).sum(
        dtype=float
    )
    return codes, total / len(patches)


def smooth_coding_cost(atoms, patches, sparsity, smoothing, groups, steps=300):
    """The cost per patch under a smoothed group penalty, by accelerated reweighted steps."""
    atoms, groups = unit(atoms).astype(patches.dtype), groups.astype(patches.dtype)
    gram, drives = atoms @ atoms.T, patches @ atoms.T
    step = 1 / float(np.linalg.norm(gram, 2))
    codes = point = step * drives
    for number in range(1, steps + 1):
        pull = 1 / np.sqrt(smoothing + np.square(point) @ groups.T) @ groups
        latest = (point + step * (drives - point @ gram)) / (1 + step * sparsity / 2 * pull)
        codes, point = latest, latest + (number - 1) / (number + 2) * (latest - codes)
    misfit = np.square(codes @ atoms - patches).sum(dtype=float)
    return (misfit + sparsity * penalty(codes, smoothing, groups)[0]) / len(patches)


def best_matches(atoms, others):
    """For each of `others`, its greatest |cos| with one of `atoms`."""
    return np.abs(unit(others) @ unit(atoms).T).max(axis=1)


def order(tiles):
    """The correlation of neighbours' amplitude spectra, less that of tiles four or more apart."""
    side, size = round(len(tiles) ** 0.5), 2 * tiles.shape[1]
    spectra = np.abs(np.fft.fft2(tiles, (size, size), axes=(1, 2))).reshape(len(tiles), -1)
    places = np.array(list(np.ndindex(side, side)))
    offsets = np.abs(places[:, None] - places)
    distances = np.minimum(offsets, side - offsets).max(axis=2)
    correlations = np.corrcoef(spectra)
    return correlations[distances == 1].mean() - correlations[distances >= 4].mean()


def textbook_ica(weights, patches, smoothing=0.02):
    """Yields the weights and the accepted step of each iteration of projected descent."""

    def evaluate(candidate):
        cost, slopes = penalty(patches @ candidate.T, smoothing)
        return cost / len(patches), slopes

    step, (cost, slopes) = 0.02, evaluate(weights)
    while True:
        gradient = slopes.T @ patches / len(patches)
        overlap = gradient @ weights.T
        slope = np.square(gradient - (overlap + overlap.T) / 2 @ weights).sum()
        while True:
            moved = weights - step * gradient
            values, vectors = np.linalg.eigh(moved @ moved.T)
            trial = vectors / np.sqrt(values) @ vectors.T @ moved
            trial_cost, slopes = evaluate(trial)
            if trial_cost <= cost - 0.5 * step * slope:
                break
            step *= 0.9
        yield trial, step
        weights, cost, step = trial, trial_cost, 1.1 * step


def textbook_coding(atoms, patches, random, groups=None, sparsity=0.1, decay=0.01, size=2000):
    """Yields the atoms and the cost after each round, with SciPy's L-BFGS."""

    def feature_cost(flat, atoms, batch):
        codes = flat.reshape(size, -1)
        errors = codes @ atoms - batch
        total, slopes = penalty(codes, 1e-5, groups)
        gradient = 2 * errors @ atoms.T + sparsity * slopes
        return np.square(errors).sum() + sparsity * total, gradient.ravel()

    while True:
        batch = patches[random.choice(len(patches), size, replace=False)].astype(float)
        start = batch @ atoms.T / np.square(atoms).sum(axis=1)
        found = minimize(
            feature_cost, start.ravel(), (atoms, batch), "L-BFGS-B", True, options={"maxiter": 20}
        )
        codes = found.x.reshape(size, -1)
        atoms = np.linalg.solve(
            codes.T @ codes + decay * size * np.eye(len(atoms)), codes.T @ batch
        )
        yield atoms, feature_cost(found.x, atoms, batch)[0] / size + decay * np.square(atoms).sum()
