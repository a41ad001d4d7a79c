"""Every feature's seconds through Python, the command line and the window, at two sizes.

python -m tests.benchmarks.features [DATA...] [--parts readers presets runs]

The window's time runs until it has nothing left to do, and is followed by the longest stall of its
event loop. It needs a display.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings

import ufldl_core
from tests.benchmarks.measuring import row, timed
from tests.benchmarks.reading import READERS
from tests.benchmarks.window import Desk
from ufldl_core.analysis.lineup import line_up
from ufldl_core.analysis.summary import summarise
from ufldl_core.export.comparison import export_comparison
from ufldl_core.runs.preparation import prepare
from ufldl_core.settings import flag, make_settings, presets

EXPORTS = [".png", ".tif", ".svg", ".pdf", ".gif", ".csv", ".mat", ".npy", ".toml"]
# The large run has ten times the patches, and ten times the values in its basis.
RUNS = {1: {"patches": 20_000}, 10: {"patches": 200_000, "patch_size": 16, "features": 324}}


def command(*arguments, **settings):
    flags = [part for name, value in settings.items() for part in (flag(name), value)]
    line = [sys.executable, "-m", "ufldl_core.cli", *map(str, [*arguments, *flags])]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def readers(desk, _, scale):
    """Each part yields a name, then the work in Python, on the command line and in the window."""
    desk.use("ica")
    for name, write in READERS.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name), scale)
            yield (
                name,
                partial(ufldl_core.load_patches, path),
                command("patches", path, out="patches.npy"),
                partial(desk.window.opening.open, [path], ask=False),
            )


def training(desk, data, scale):
    def train(preset, values):
        desk.session.settings_model.use(preset, values)
        desk.session.train()

    desk.session.patch_loader.load(data)
    for preset in presets():
        values = {"patches": scale * make_settings(preset).patches}
        values |= {"max_iterations": 100} if preset == "ica-textbook" else {}
        desk.use(preset, patches=500, max_iterations=1)  # so that the window, too, loads afresh
        ufldl_core.train(None, preset, patches=500, max_iterations=1)
        yield (
            f"`{preset}`",
            partial(ufldl_core.train, data, preset, **values),
            command("train", *data, "--overwrite", preset=preset, out="cli.npz", **values),
            partial(train, preset, values),
        )


def runs(desk, data, scale):
    window, session, size = desk.window, desk.session, RUNS[scale]
    session.patch_loader.load(data)
    for method in ("zca", "pca", "frequency"):
        values = size | {"whitening": method}
        yield (
            f"sample, and whiten by {method}",
            partial(prepare, data, make_settings("sparse", **values)),
            None,
            partial(session.settings_model.use, "sparse", values),
        )
    run = ufldl_core.train(data, **size)
    run.save("run.npz", overwrite=True)
    side = round(512 * scale**0.5)
    noisy = np.resize(ufldl_core.load_patches(data, patch_size=64, patches=700), (side, side, 3))
    np.save("noisy.npy", noisy + np.random.default_rng(0).normal(0, 25, noisy.shape))

    def scrub():
        for snapshot in run.snapshots[:20]:
            window.view_state.seek(snapshot.iteration)
            desk.settle()
        window.view_state.seek(None)

    def compare():
        window.runs.list.item(window.runs.list.count() - 2).setSelected(True)

    def denoise():
        window.navigation.reveal(window.denoise)
        window.denoise.open(Path("noisy.npy"))
        desk.settle()
        window.denoise.start.click()

    session.library.add(run)
    open_run = partial(window.opening.open, [Path("run.npz")])
    yield "open", partial(ufldl_core.open_run, "run.npz"), None, open_run
    yield (
        "save",
        partial(run.save, "copy.npz", overwrite=True),
        None,
        lambda: session.library.save(session.entry, Path("window.npz"), [], list),
    )
    yield (
        "scrub 20 snapshots",
        lambda: [run.at(each.iteration).weight_tiles for each in run.snapshots[:20]],
        None,
        scrub,
    )
    for suffix in EXPORTS:
        export = partial(ufldl_core.export_run, run, f"out{suffix}")
        line = command("export", "run.npz", out=f"out{suffix}")
        yield f"export {suffix}", export, line, partial(session.workers.files.submit, export)
    for name, python, line, panel in (
        ("analyze", ufldl_core.analyze, command("analyze", "run.npz", out="a.csv"), "population"),
        ("summary", summarise, command("summary", "run.npz"), "summary"),
    ):
        yield (
            name,
            partial(python, run),
            line,
            partial(window.navigation.reveal, getattr(window, panel)),
        )
    yield (
        "encode (the window: its sample)",
        partial(ufldl_core.encode, run, data),
        command("encode", "run.npz", *data, out="codes.npy"),
        partial(window.navigation.reveal, window.rebuild),
    )
    window.navigation.reveal(window.curves)
    window.navigation.reveal(window.patches)
    yield (
        "compare two (Python and command: as PDF)",
        lambda: export_comparison(line_up([("a", run), ("b", run)]), "both.pdf"),
        command("compare", "run.npz", "run.npz", out="both.pdf"),
        compare,
    )
    yield (
        "denoise",
        partial(ufldl_core.denoise, "noisy.npy"),
        command("denoise", "noisy.npy", out="clean.npy"),
        denoise,
    )
    window.navigation.reveal(window.basis)


PARTS = {"readers": readers, "presets": training, "runs": runs}


def measure(desk, python, line, window, warm_up):
    if warm_up:  # compiles, and imports
        python()
    cells = [f"{timed(work)[0]:.2f}" if work else "" for work in (python, line)]
    desk.rest(0.1)
    desk.stall = 0
    seconds = timed(lambda: (window(), desk.settle()))[0]
    assert not desk.window.problems.isVisible(), desk.window.problems.text.text()
    return [*cells, f"{seconds:.2f}", f"{desk.stall:.2f}"]


def main(data, parts):
    desk = Desk()
    desk.settle()
    for part in parts:
        rows = {}
        for scale in (1, 10):
            for name, *ways in PARTS[part](desk, data, scale):
                cells = measure(desk, *ways, warm_up=scale == 1 and part != "presets")
                rows.setdefault(name, []).extend(cells)
        row(
            part,
            "Python",
            "command",
            "window",
            "stall",
            "10x: Python",
            "command",
            "window",
            "stall",
        )
        row(*"-" * 9)
        for name, cells in rows.items():
            row(name, *cells)
        print()
    desk.window.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="*", type=Path, help="default: the sample photographs")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    paths = [each.absolute() for each in arguments.data]
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, folder)
        os.chdir(folder)
        main(paths, arguments.parts)
