"""Time to the same quality, ours beside the peers', on the same data, cores and BLAS kernel.

python -m tests.benchmarks.peers [DATA...] [--jobs JOB...] [--seeds N] [--out FOLDER]
"""

import argparse
import itertools
import json
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from matplotlib.figure import Figure

from tests import reference
from tests.benchmarks import rivals
from tests.benchmarks.measuring import require_one_blas_kernel, timed
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.penalty import make_penalty
from ufldl_core.kernels.responses import response_cost
from ufldl_core.kernels.threads import cores
from ufldl_core.runs.preparation import prepare
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings, make_settings
from ufldl_core.whitening import fit_whitening, whiten_in_place


def ours(prepared, settings, seed):
    """The trace of a preset as shipped, left to stop by itself."""
    training = Training.start(prepared, settings.with_user_values(seed=seed))
    time.sleep(0.3)  # lets the peers' idle BLAS threads stop spinning
    trace = [(0.0, training.run.state["weights"])]
    while not training.run.stop_reason:
        run = training.step()
        trace.append((run.seconds, run.state["weights"]))
    return trace


def scored(trace, score, spacing=1.03):
    """(seconds, score) at times that grow by `spacing`, and at the end."""
    kept = trace[:1]
    for point in trace[1:]:
        if point[0] >= spacing * kept[-1][0] or point is trace[-1]:
            kept.append(point)
    return [(seconds, float(score(weights))) for seconds, weights in kept]


def time_to(curve, target):
    return next((seconds for seconds, value in curve if value <= target), np.inf)


def race_ica(data, seeds, peers, limit, **problem):
    settings = make_settings("ica", **problem)
    prepared = prepare(data, settings)
    patches, curves = prepared.patches, {"ours": [], **{name: [] for name in peers}}

    def score(weights):
        return reference.ica_cost(reference.orthonormal(weights), patches)

    for seed in seeds:
        trace = ours(prepared, settings, seed)
        start = reference.orthonormal(trace[0][1].astype(float))
        traces = {"ours": trace} | {name: run(patches, start, limit) for name, run in peers.items()}
        for name, each in traces.items():
            curves[name].append(scored(each, score))
    # The descent is measured to the peers' best, which they are sure to reach.
    bests = [min(value for name in peers for _, value in curves[name][seed]) for seed in seeds]
    targets = [
        best + 0.01 * (curve[0][1] - best)
        for best, curve in zip(bests, curves["ours"], strict=True)
    ]
    times = {name: median(map(time_to, each, targets)) for name, each in curves.items()}
    return _race_result(curves, times, bests, min(peers, key=times.get))


def race_dictionary(data, seeds, limit, **problem):
    settings = make_settings("sparse", **problem)
    prepared = prepare(data, settings)
    patches, features, sparsity = prepared.patches, settings.features, settings.sparsity
    held_out = prepared.whitening.apply(prepared.evaluation).astype(np.float32)

    def score(atoms):
        return reference.lasso(atoms, held_out, sparsity, 200)[1]

    spams = partial(rivals.spams_atoms, patches, features, sparsity)
    tunings = [{"batchsize": size} for size in (16, 32, 64, 128)]
    tuning = min(tunings, key=lambda each: score(spams(limit, 0, **each)))
    curves = {"ours": [], "SPAMS": [], "scikit-learn": []}
    for seed in seeds:
        curves["ours"].append(scored(ours(prepared, settings, seed), score, 1.1))
        limits = [limit] if seed else [1, limit // 2, limit]  # It keeps no trace.
        curves["SPAMS"].append([(each, score(spams(each, seed, **tuning))) for each in limits])
        trace = rivals.sklearn_dictionary(patches, features, sparsity, limit, seed)
        curves["scikit-learn"].append(scored(trace, score, 2))
    bests = [curve[-1][1] for curve in curves["SPAMS"]]
    times = {name: median(map(time_to, each, bests)) for name, each in curves.items()}
    return _race_result(curves, times | {"SPAMS": limit}, bests, "SPAMS") | {"tuning": tuning}


def _race_result(curves, times, bests, peer):
    excess = [curve[-1][1] / best - 1 for curve, best in zip(curves["ours"], bests, strict=True)]
    finish = median(curve[-1][0] for curve in curves["ours"])
    note = (
        f"ends after {finish:.2f} s, {median(excess):+.2%} on the peer (worst {max(excess):+.2%})"
    )
    return {"times": times, "peer": peer, "note": note, "curves": curves}


def race_topographic(data, seeds):
    settings = make_settings("topographic")
    prepared, classic = (
        prepare(data, settings),
        prepare(data, make_settings("topographic-textbook")),
    )
    reached, taken, orders = [], [], []
    for seed in seeds:
        trace = ours(prepared, settings, seed)
        curve = scored(
            trace,
            lambda atoms: (
                -reference.order(prepared.whitening.to_pixels(atoms).reshape(-1, *prepared.shape))
            ),
        )
        random, began = np.random.default_rng(seed), time.perf_counter()
        start = random.random((121, classic.whitening.size))
        rounds = reference.textbook_coding(start, classic.patches, random, reference.torus(121, 3))
        atoms, _ = next(itertools.islice(rounds, 199, None))
        taken.append(time.perf_counter() - began)
        reached.append(time_to(curve, -0.5))
        orders.append(
            (
                -curve[-1][1],
                reference.order(classic.whitening.to_pixels(atoms).reshape(-1, *classic.shape)),
            )
        )
    note = "final order {:.2f}; the peer's {:.2f}".format(*np.median(orders, axis=0))
    return {
        "times": {"ours": median(reached), "NumPy": median(taken)},
        "peer": "NumPy",
        "note": note,
    }


def race_textbook(data, seeds, preset, iterations):
    settings = make_settings(preset, max_iterations=iterations)
    prepared, times = prepare(data, settings), {"ours": [], "NumPy": []}
    patches = prepared.patches.astype(float)
    for seed in seeds:
        trace = ours(prepared, settings, seed)
        start, random = trace[0][1].astype(float), np.random.default_rng(seed)
        groups = reference.torus(121, settings.pool) if settings.pool > 1 else None
        steps = (
            reference.textbook_ica(start, patches)
            if settings.model == "ica"
            else reference.textbook_coding(start, patches, random, groups)
        )
        times["NumPy"].append(
            _seconds(partial(list, itertools.islice(steps, iterations))) / iterations
        )
        times["ours"].append(trace[-1][0] / iterations)
    return {
        "times": {name: median(each) for name, each in times.items()},
        "peer": "NumPy",
        "note": "per iteration",
    }


def race_zca(_, seeds):
    def with_numpy(patches):
        """In place, like ours, so that neither pays for fresh memory."""
        patches -= patches.mean(axis=0)
        values, vectors = np.linalg.eigh(patches.T @ patches / len(patches))
        matrix = vectors / np.sqrt(values) @ vectors.T
        for block in np.array_split(patches, 200):
            block[:] = block @ matrix

    def with_ours(patches):
        with cores():
            whiten_in_place(patches, fit_whitening(patches, "zca", "", Settings()))

    times = {"ours": [], "NumPy": []}
    for seed in seeds:
        patches = np.random.default_rng(seed).random((1_000_000, 8, 8, 3), np.float32)
        with_ours(patches[:1000].copy())
        times["NumPy"].append(_seconds(partial(with_numpy, patches.reshape(-1, 192).astype(float))))
        times["ours"].append(_seconds(partial(with_ours, patches)))
    return {
        "times": {name: median(each) for name, each in times.items()},
        "peer": "NumPy",
        "note": "",
    }


def kernel_efficiency(_, seeds):
    random = np.random.default_rng(0)
    square = random.random((3000, 3000), np.float32)
    peak = 2 * 3000**3 / min(_seconds(lambda: square @ square) for _ in range(5))
    batch = Batch.evenly(random.standard_normal((20_000, 192), np.float32))
    weights = reference.orthonormal(random.standard_normal((121, 192)))
    evaluate = partial(response_cost, weights, batch, make_penalty([], 0.02, np.float32))
    times = {}
    for name, threads in (("one thread", 1), ("ours", None)):
        with cores(threads):
            time.sleep(0.3)
            times[name] = median(_seconds(evaluate, rest=0) for _ in range(100))
    share = 4 * 20_000 * weights.size / times["ours"] / peak
    note = f"{share:.0%} of the float32 matrix-product peak of {peak / 1e9:.0f} GFLOP/s"
    return {"times": times, "peer": "one thread", "note": note}


def _seconds(work, rest=0.3):
    time.sleep(rest)
    return timed(work)[0]


_SQUARE = {"Picard-O": rivals.picard_o, "FastICA": rivals.fastica}
JOBS = {
    "ica": partial(race_ica, peers={"pymanopt": rivals.pymanopt_cg}, limit=10),
    "square-121": partial(race_ica, peers=_SQUARE, limit=12, components=121),
    "square-256": partial(
        race_ica, peers=_SQUARE, limit=25, components=256, features=256, patch_size=16
    ),
    "l1-121": partial(race_dictionary, limit=5),
    "l1-512": partial(race_dictionary, limit=20, features=512, patch_size=16, sparsity=0.6),
    "topographic": race_topographic,
    "ica-textbook": partial(race_textbook, preset="ica-textbook", iterations=100),
    "sparse-textbook": partial(race_textbook, preset="sparse-textbook", iterations=8),
    "topographic-textbook": partial(race_textbook, preset="topographic-textbook", iterations=8),
    "zca": race_zca,
    "ica-kernel": kernel_efficiency,
}


def plot(results, path):
    races = {job: result["curves"] for job, result in results.items() if "curves" in result}
    figure = Figure((3 * len(races), 3.2), layout="constrained")
    for axes, (job, curves) in zip(
        figure.subplots(1, len(races), squeeze=False)[0], races.items(), strict=True
    ):
        for name, seeds in curves.items():
            axes.plot(*zip(*(point for point in seeds[0] if point[0] > 0), strict=True), label=name)
        axes.set(title=job, xscale="log", xlabel="seconds", ylabel="cost per patch")
        axes.legend(
            frameon=False,
            loc="upper center",
            bbox_to_anchor=(0.5, -0.25),
            ncols=3,
            handlelength=1,
            columnspacing=0.8,
            fontsize=9,
        )
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="*", help="default: the sample photographs")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"))
    arguments = parser.parse_args()
    arguments.out.mkdir(exist_ok=True)
    require_one_blas_kernel()
    print("| job | ours, s | others, s | ratio | |\n|-|-|-|-|-|")
    results = {}
    for job in arguments.jobs:
        results[job] = result = JOBS[job](arguments.data, range(arguments.seeds))
        times = result["times"]
        others = ", ".join(f"{name} {each:.3g}" for name, each in times.items() if name != "ours")
        ratio = times[result["peer"]] / times["ours"]
        note = f"{result['note']} {result.get('tuning', '')}"
        print(f"| {job} | {times['ours']:.3g} | {others} | {ratio:.1f}x | {note} |", flush=True)
        (arguments.out / "peers.json").write_text(json.dumps(results))
        if any("curves" in each for each in results.values()):
            plot(results, arguments.out / "peers.png")


if __name__ == "__main__":
    main()
