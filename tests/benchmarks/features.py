"""Every feature's seconds through Python, the command line and the window, at two sizes.

python -m tests.benchmarks.features [DATA...]

The large run has ten times the patches, and ten times the values in its basis. The window's
figure is the longest stall of its event loop. It needs a display.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import ufldl_core
from tests.benchmarks.window import Desk
from ufldl_core.analysis.summary import summarise
from ufldl_core.settings import flag, presets

SIZES = [{"patches": 20_000}, {"patches": 200_000, "patch_size": 16, "features": 324}]
EXPORTS = [".png", ".tif", ".svg", ".pdf", ".gif", ".csv", ".mat", ".npy", ".toml"]


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(*arguments):
    line = [sys.executable, "-m", "ufldl_core.cli", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def features(desk, data, size, side):
    """Name, then the work in Python, on the command line, and in the window."""
    window, session = desk.window, desk.session
    run = ufldl_core.train(data, **size)
    run.save("run.npz", overwrite=True)
    flags = [part for name, value in size.items() for part in (flag(name), value)]
    noisy = np.resize(ufldl_core.load_patches(data, patch_size=64, patches=700), (side, side, 3))
    np.save("noisy.npy", noisy + np.random.default_rng(0).normal(0, 25, noisy.shape))

    def train():
        desk.use("sparse", **size)
        desk.train()

    def scrub():
        for snapshot in run.snapshots[:20]:
            window.viewpoint.seek(snapshot.iteration)
            desk.settle()

    def denoise():
        window.reveal(window.denoise)
        window.denoise.open(Path("noisy.npy"))
        desk.settle()
        window.denoise.start.click()

    yield (
        "load, whiten and train",
        lambda: ufldl_core.train(data, **size),
        command("train", *data, *flags, "--overwrite", "--out", "cli.npz"),
        train,
    )
    yield (
        "save",
        lambda: run.save("copy.npz", overwrite=True),
        None,
        lambda: session.library.save(session.entry, Path("window.npz"), [], list),
    )
    yield (
        "open",
        lambda: ufldl_core.open_run("run.npz"),
        None,
        lambda: window.opening.open([Path("run.npz")]),
    )
    yield (
        "scrub 20 snapshots",
        lambda: [run.at(each.iteration).weight_tiles for each in run.snapshots[:20]],
        None,
        scrub,
    )
    for suffix in EXPORTS:

        def export(name=f"out{suffix}"):
            ufldl_core.export_run(run, name)

        yield (
            f"export {suffix}",
            export,
            command("export", "run.npz", "--out", f"out{suffix}"),
            lambda export=export: session.workers.files.submit(export),
        )
    yield (
        "analyze",
        lambda: ufldl_core.analyze(run),
        command("analyze", "run.npz", "--out", "table.csv"),
        lambda: window.reveal(window.population),
    )
    yield (
        "summary",
        lambda: summarise(run),
        command("summary", "run.npz"),
        lambda: window.reveal(window.summary),
    )
    yield (
        "encode",
        lambda: ufldl_core.encode(run, data),
        command("encode", "run.npz", *data, "--out", "codes.npy"),
        lambda: window.reveal(window.rebuild),
    )
    yield (
        "denoise",
        lambda: ufldl_core.denoise("noisy.npy", 25),
        command("denoise", "noisy.npy", "--out", "clean.npy"),
        denoise,
    )


def main(data):
    desk, rows = Desk(), {}
    desk.session.supply.load(data)
    for size, side in zip(SIZES, (512, 1600), strict=True):
        for name, python, line, window in features(desk, data, size, side):
            python()  # compiles, and imports
            cells = [f"{seconds(python):.2f}", f"{seconds(line):.2f}" if line else ""]
            desk.rest(0.1)
            desk.stall = 0
            window()
            desk.rest(0.1)
            desk.settle()
            rows.setdefault(name, []).extend([*cells, f"{desk.stall:.2f}"])
        desk.window.reveal(desk.window.curves)
        desk.window.reveal(desk.window.patches)
    desk.window.close()
    print(
        "| feature | Python | command | stall | large: Python | command | stall |\n|-|-|-|-|-|-|-|"
    )
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")

    print("\n| preset | iterations | training, s | with 10x the patches |\n|-|-|-|-|")
    for preset in presets():
        usual = ufldl_core.train(data, preset)
        more = ufldl_core.train(data, preset, patches=10 * usual.settings.patches, max_seconds=20)
        stopped = " (stopped)" * (more.seconds >= 20)
        print(
            f"| `{preset}` | {usual.iteration} | {usual.seconds:.2f} |",
            f"{more.seconds:.2f}{stopped} |",
            flush=True,
        )


if __name__ == "__main__":
    paths = [Path(each).absolute() for each in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        os.chdir(folder)
        main(paths)
