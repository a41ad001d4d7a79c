"""Whole runs at research sizes, beside release 0.1.0's, on a seeded random draw of settings.

    git worktree add ../release aebaa85
    python -m tests.benchmarks.sizes ../release [DATA...] [--seed N] [--models MODEL...]

Each model contributes its first three draws that take the release over three seconds. Every run
has a process of its own, is warm, and stops by itself. Both bases are scored by plain NumPy, on
the same fresh patches. Both sides train on as many patches as this version would draw.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from hashlib import sha256
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from tests import reference
from tests.benchmarks.measuring import row
from ufldl_core.models import model_for
from ufldl_core.settings import make_settings

USUAL_SPARSITY = {"sparse": 0.3, "topographic": 0.08, "ica": None, "rica": 0.5}
PER_MODEL, LEAST_SECONDS = 3, 3
# Of k (k + n). The release takes about a second for each 10,000, on two cores.
LEAST_SIZE, MOST_SIZE = 40_000, 600_000
HELD_OUT = 8000

# Both trees run this, so it keeps to what they share. Results are in the pixels' positions.
TRAIN = """
import json, sys, time
import numpy as np, ufldl_core

data, preset, settings, count, out = json.loads(sys.argv[1])
ufldl_core.train(data, preset, **settings | {"patches": 4000, "max_iterations": 2})
training = ufldl_core.start(data, preset, **settings)
wall, cpu = time.perf_counter(), time.process_time()
while not training.run.stop_reason:
    run = training.step()
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
fresh = ufldl_core.start(data, preset, **settings | {"seed": 1, "patches": count}).prepared
pixels = fresh.patches @ fresh.whitening.inverse + fresh.whitening.mean
held_out = (run.whitening.apply(pixels) @ run.whitening.rotation).astype(np.float32)
np.savez(
    out, wall=wall, cpu=cpu, tiles=run.weight_tiles, held_out=held_out, reason=run.stop_reason,
    sparsity=run.settings.sparsity, smoothing=run.settings.smoothing, pool=run.settings.pool,
)
"""


def draws(model, seed):
    """Settings without end. Plain coding slows as λ falls, so its size is weighed by that."""
    random = np.random.default_rng([seed, list(USUAL_SPARSITY).index(model)])
    while True:
        side, channels = int(random.integers(8, 25)), int(random.choice([1, 3]))
        values, factor = side * side * channels, 10 ** random.uniform(-0.5, 0.5)
        completeness = 2 ** (random.uniform(-2, 0) if model == "ica" else random.uniform(-1, 3))
        features = int(np.sqrt(completeness * values)) ** 2
        size = features * (features + values) / (factor if model == "sparse" else 1)
        if LEAST_SIZE < size < MOST_SIZE:
            colour = "grey" if channels == 1 else "keep"
            settings = {"patch_size": side, "colour": colour, "features": features}
            if usual := USUAL_SPARSITY[model]:
                settings["sparsity"] = round(usual * factor, 3)
            if model.endswith("ica"):  # With the release's own number, large filters are static.
                usual = make_settings(model)
                settings["patches"] = model_for(usual).preprocessing.count_patches(values, usual)
            yield settings


def trained(tree, data, model, settings, out):
    preset = tree / "resources" / "presets" / f"{model}.toml"  # By name, it is the installed one.
    job = json.dumps([data, str(preset), settings, HELD_OUT, str(out)])
    environment = os.environ | {"PYTHONPATH": str(tree)}
    subprocess.run([sys.executable, "-c", TRAIN, job], cwd=tree, env=environment, check=True)
    return dict(np.load(out))


def held_out_cost(model, result, patches):
    rows = result["tiles"].reshape(len(result["tiles"]), -1).astype(np.float32)
    sparsity, smoothing = float(result["sparsity"]), float(result["smoothing"])
    if model == "sparse":
        return reference.lasso(rows, patches, sparsity, 150)[1]
    if model == "topographic":
        groups = reference.torus(len(rows), int(result["pool"]))
        return reference.smooth_coding_cost(rows, patches, sparsity, smoothing, groups, 60)
    cost = reference.ica_cost(rows, patches, smoothing)
    if model == "ica":
        return cost
    errors = patches @ rows.T @ rows - patches
    return np.square(errors).sum(dtype=float) / len(patches) + sparsity * cost


def released(options, model, settings):
    """The release's result and its cost, from the cache if they are there."""
    key = json.dumps([options.data, model, settings, os.environ.get("NUMBA_NUM_THREADS")])
    path = options.cache / f"{model}-{sha256(key.encode()).hexdigest()[:12]}.npz"
    result = dict(np.load(path)) if path.exists() else {}
    if "cost" not in result:
        result = trained(options.release, options.data, model, settings, path)
        result["cost"] = held_out_cost(model, result, result["held_out"])
        np.savez(path, **result)
    return result


def race(options, model, settings, theirs, scratch):
    """Prints a row, and returns the ratio of the times and the excess of our cost."""
    ours = trained(Path(__file__).parents[2], options.data, model, settings, scratch / "ours.npz")
    ratio = float(theirs[options.clock] / ours[options.clock])
    excess = held_out_cost(model, ours, theirs["held_out"]) / theirs["cost"] - 1
    orders = [f"{reference.order(each['tiles']):.3f}" for each in (theirs, ours)]
    row(
        model,
        "{} of {} x {} x {}".format(*ours["tiles"].shape),
        str(settings.get("sparsity", "")),
        *(f"{each[options.clock]:.2f}" for each in (theirs, ours)),
        f"{ratio:.2f}x",
        f"{excess:+.2%}",
        " → ".join(orders) if model == "topographic" else "",
        str(ours["reason"]).partition(":")[0],
    )
    return ratio, excess


def parse(scratch):
    def resolved(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=resolved, help="a checkout of release 0.1.0")
    parser.add_argument("data", nargs="*", type=resolved)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", nargs="+", choices=USUAL_SPARSITY, default=USUAL_SPARSITY)
    parser.add_argument("--each", type=int, default=PER_MODEL, help="settings for each model")
    parser.add_argument("--cache", type=resolved, default=scratch, help="keeps the release's runs")
    parser.add_argument(
        "--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine"
    )
    options = parser.parse_args()
    options.data = [str(path) for path in options.data] or None
    options.cache.mkdir(parents=True, exist_ok=True)
    return options


def main(scratch):
    options, results = parse(scratch), []
    least = LEAST_SECONDS * (2 if options.clock == "cpu" else 1)  # as if on two cores
    row("Model", "Features", "λ", "Release, s", "Ours, s", "Ratio", "Cost", "Order", "Ours ended")
    row(*"-" * 9)
    for model in options.models:
        wanted = len(results) + options.each
        for settings in draws(model, options.seed):
            theirs = released(options, model, settings)
            if theirs[options.clock] > least:
                results.append(race(options, model, settings, theirs, scratch))
            if len(results) == wanted:
                break
    ratios, excesses = zip(*results, strict=True)
    print(f"\nGeometric mean {geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x.", end=" ")
    print(f"The worst cost is {max(excesses):+.2%} on the release's.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
