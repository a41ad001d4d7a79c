"""Parts, K-SVD, k-means and the autoencoders: time to the quality that a tuned peer reaches.

python -m tests.benchmarks.atoms [--images DATA...] [--items DATA...] [--jobs JOB...] [--full]
"""

import argparse
import time
from functools import partial

import numpy as np
import spams  # before our kernels, whose OpenMP setting it would otherwise take up
from scipy.optimize import minimize
from sklearn.decomposition import _nmf

import ufldl_core
from tests import corpus
from tests.benchmarks.measuring import require_one_blas_kernel, row
from tests.reference_autoencoder import exercise_cost, exercise_start
from ufldl_core.features import unit_rows
from ufldl_core.models.mat_files import matlab_order

SLACK = 1.005  # on a peer's best cost, for which local minimum each side happens to find


class Trace:
    """What a method has learned, at times that grow by 5%. Keeping it is not timed."""

    clock = time.perf_counter

    def __init__(self):
        self.points, self.seconds = [], 0.0

    def __enter__(self):
        self._started = Trace.clock()

    def __exit__(self, *_):
        self.seconds += Trace.clock() - self._started

    def note(self, learned, last=False):
        if last or not self.points or self.seconds > 1.05 * self.points[-1][0]:
            self.points.append((self.seconds, learned))

    def scored(self, score):
        return [(seconds, score(learned)) for seconds, learned in self.points]


def time_to(curve, target):
    return next((seconds for seconds, cost in curve if cost <= target), np.inf)


def ours(data, preset, **settings):
    """The trace of runs, and the patches that they learned from."""
    ufldl_core.start(data, preset, **settings).step()  # compiles
    training, trace = ufldl_core.start(data, preset, **settings), Trace()
    time.sleep(0.3)  # lets idle BLAS threads stop spinning
    while not training.run.stop_reason:
        with trace:
            run = training.step()
        trace.note(run, last=bool(run.stop_reason))
    return trace, training.prepared.patches


def result(own, peers, slack=SLACK):
    """A row's cells, from curves of (seconds, cost)."""
    best = min(cost for curve in peers.values() for _, cost in curve)
    times = {name: time_to(curve, slack * best) for name, curve in peers.items()}
    peer, seconds = min(times, key=times.get), time_to(own, slack * best)
    end = f"{own[-1][1] / best - 1:+.2%} after {own[-1][0]:.2f} s"
    return f"{seconds:.3f}", peer, f"{times[peer]:.2f}", f"{times[peer] / seconds:.1f}x", end


def non_negative_error(atoms, samples):
    """Under the best codes, by accelerated projected gradient."""
    atoms = unit_rows(atoms.astype(float)).astype(np.float32)
    gram, drives = atoms @ atoms.T, samples @ atoms.T
    rate = 1 / np.linalg.norm(gram, 2)
    ahead = codes = np.maximum(drives @ np.linalg.pinv(gram, 1e-3, hermitian=True), 0)
    for step in range(60):
        before, codes = codes, np.maximum(ahead + rate * (drives - ahead @ gram), 0)
        ahead = codes + step / (step + 3) * (codes - before)
    return float(np.mean(np.square(codes @ atoms - samples), dtype=float))


def sklearn_nmf(samples, features, init, iterations):
    """`NMF`'s own two stages. Its coordinate descent keeps no state, so it can be watched."""
    trace = Trace()
    with trace:
        codes, atoms = _nmf._initialize_nmf(samples, features, init, random_state=0)
    for done in range(10, iterations + 1, 10):
        with trace:
            codes, atoms, _ = _nmf._fit_coordinate_descent(samples, codes, atoms, 0, 10)
        trace.note(atoms.copy(), last=done == iterations)
    return trace


def race_parts(options):
    items = options.items or corpus.pictures("digits", 5000)
    trace, samples = ours(items, "parts", features=64)
    score = partial(non_negative_error, samples=samples)
    peers = {
        f"scikit-learn, {init}": sklearn_nmf(samples, 64, init, 600 if options.full else 200)
        for init in ("nndsvda", "random")
    }
    own = trace.scored(lambda run: score(run.weights))
    return result(own, {name: each.scored(score) for name, each in peers.items()})


def pursued(atoms, patches, active):
    return spams.omp(
        patches.T, np.asfortranarray(unit_rows(atoms).T, np.float32), L=active, eps=0.0
    )


def spams_online(patches, features, active, batch, limit):
    """It keeps no trace, but goes on from its own `model`."""
    trace, state = Trace(), {"D": np.asfortranarray(unit_rows(patches[:features]).T)}
    options = {"mode": 3, "lambda1": active, "batchsize": batch, "verbose": False}
    random, rounds = np.random.default_rng(0), 100_000 // batch
    while trace.seconds < limit:
        shuffled = patches[random.permutation(len(patches))].T
        with trace:
            atoms, model = spams.trainDL(shuffled, True, iter=rounds, **state, **options)
        state = {"D": atoms, "model": model}
        trace.note(atoms.T.copy(), last=trace.seconds >= limit)
    return trace


def ksvd_on_spams(patches, features, active, limit):
    """Rubinstein's approximate K-SVD, on SPAMS's batch pursuit."""
    trace, atoms = Trace(), unit_rows(patches[:features])
    while trace.seconds < limit:
        with trace:
            codes = pursued(atoms, patches, active).tocsr()
            residuals = patches - codes.T @ atoms
            for j in np.flatnonzero(np.diff(codes.indptr)):
                part = slice(*codes.indptr[j : j + 2])
                users, values = codes.indices[part], codes.data[part]
                left = residuals[users] + np.outer(values, atoms[j])
                atoms[j] = unit_rows((values @ left)[None])[0]
                residuals[users] = left - np.outer(left @ atoms[j], atoms[j])
        trace.note(atoms.copy(), last=trace.seconds >= limit)
    return trace


def race_pursuit(options, preset):
    """On patches that neither side has seen."""
    patches = ufldl_core.start(options.images, preset, patches=110_000).prepared.patches
    patches, unseen = patches[:100_000], patches[100_000:]
    trace, _ = ours(patches, preset, item_type="vectors", whitening="none", patches=len(patches))
    settings, limit = trace.points[0][1].settings, 10 if options.full else 1.5
    problem = (settings.features, settings.active or 1)

    def score(atoms):
        atoms = unit_rows(atoms)
        return float(np.mean(np.square(pursued(atoms, unseen, problem[1]).T @ atoms - unseen)))

    peers = {f"SPAMS, batch {b}": spams_online(patches, *problem, b, limit) for b in (128, 512)}
    for count in (25_000, 100_000):
        peers[f"K-SVD on SPAMS, {count:,}"] = ksvd_on_spams(patches[:count], *problem, limit)
    own = trace.scored(lambda run: score(run.weight_tiles))
    return result(own, {name: each.scored(score) for name, each in peers.items()})


def race_autoencoder(options, preset, patches):
    """To the very cost of the exercise's 400 iterations."""
    trace, white = ours(options.images, preset, **({} if options.full else {"patches": patches}))
    run, linear = trace.points[0][1], preset == "linear-decoder"
    inputs = np.ascontiguousarray(run.whitening.to_pixels(white)[:, matlab_order(run.shape)], "f")
    settings = run.settings
    arguments = (settings.activation, settings.weight_decay, settings.sparsity, linear)
    arguments = (inputs if linear else inputs.clip(-0.4, 0.4) + 0.5, *arguments)
    start, peer = exercise_start(settings.features, run.shape.size), Trace()
    with peer:
        limits = {"maxiter": 400, "ftol": 0, "gtol": 0}
        found = minimize(exercise_cost, start, arguments, "L-BFGS-B", jac=True, options=limits)
    own = trace.scored(
        lambda run: exercise_cost(run.model.mat_variables(run)["optTheta"], *arguments)[0]
    )
    name = f"{found.nit} of L-BFGS, {len(inputs):,} patches"
    return result(own, {name: [(peer.seconds, found.fun)]}, slack=1)


JOBS = {
    "parts": race_parts,
    "ksvd": partial(race_pursuit, preset="ksvd"),
    "kmeans": partial(race_pursuit, preset="kmeans"),
    "autoencoder": partial(race_autoencoder, preset="autoencoder", patches=10_000),
    "linear-decoder": partial(race_autoencoder, preset="linear-decoder", patches=10_000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", nargs="+", help="default: the sample photographs")
    parser.add_argument("--items", nargs="+", help="for parts; default: rendered digits")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--full", action="store_true", help="longer peers, and 100,000 patches")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_args()
    if options.cpu_time:
        Trace.clock = time.process_time
    require_one_blas_kernel()
    print(
        "| job | ours, s | fastest peer | its s | ratio | our end, on its best |\n" + "|-" * 6 + "|"
    )
    for job in options.jobs:
        row(job, *JOBS[job](options))


if __name__ == "__main__":
    main()
