"""Every feature's seconds through Python, the command line and the window, at two sizes.

python -m tests.benchmarks.features [DATA...] [--parts PART...] [--only REGEX] [--scales 1] [--cpu]

The window's time runs until it has nothing left to do, and is followed by the longest stall of its
event loop. It needs a display. With --cpu and NUMBA_NUM_THREADS=1, the figures hold on a busy
machine: a stall is then the processor time that all threads use between two ticks.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings

import ufldl_core
from tests.benchmarks.measuring import row
from tests.benchmarks.reading import READERS, crops
from tests.benchmarks.window import Desk
from tests.core.test_solutions import RIGHT
from ufldl_core import estimators
from ufldl_core.analysis.lineup import line_up
from ufldl_core.analysis.summary import summarise
from ufldl_core.export.comparison import export_comparison
from ufldl_core.runs.preparation import prepare
from ufldl_core.settings import flag, make_settings, presets
from ufldl_core.solutions import check_solution
from ufldl_gui.controllers.workspaces import PLACES

EXPORTS = [".png", ".tif", ".svg", ".pdf", ".gif", ".csv", ".mat", ".npy", ".toml"]
OPTIONS = [{"active": 6}, {"phases": "scramble"}, {"cleaning": "none"}]
MOST_PATCHES = 800_000  # The sample photographs hold few more.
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
    """Ten iterations, and then a look at every panel that works unasked."""

    def train(preset, values):
        desk.session.settings_model.use(preset, values)
        desk.session.train()

    def look_around():
        for place in PLACES:
            desk.window.navigation.reveal(place.name)
            desk.settle()
        desk.window.navigation.reveal("whitening")  # back in Training

    desk.session.patch_loader.load(data)
    for preset, options in [*((each, {}) for each in presets()), *(("sparse", o) for o in OPTIONS)]:
        patches = min(scale * make_settings(preset).patches, MOST_PATCHES)
        values = options | {"patches": patches, "max_iterations": 10}
        name = " ".join([preset, *(f"{flag(key)} {value}" for key, value in options.items())])
        yield (
            f"`{name}`",
            partial(ufldl_core.train, data or None, preset, **values),
            command("train", *data, "--overwrite", preset=preset, out="cli.npz", **values),
            partial(train, preset, values),
        )
        yield f"`{name}`, every panel", None, None, look_around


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
    run = ufldl_core.train(data or None, **size)
    run.save("run.npz", overwrite=True)

    def scrub():
        for snapshot in run.snapshots[:20]:
            window.view_state.seek(snapshot.iteration)
            desk.settle()
        window.view_state.seek(None)

    def compare():
        window.runs.list.item(window.runs.list.count() - 2).setSelected(True)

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
    coloured = partial(ufldl_core.export_run, run, "out.png", colour_by="orientation")
    line = command("export", "run.npz", colour_by="orientation", out="out.png")
    yield "export by orientation", coloured, line, partial(session.workers.files.submit, coloured)
    window.navigation.reveal("whitening")  # back in Training
    for name, python, line, panel in (
        ("summary", summarise, command("summary", "run.npz"), "summary"),
        ("analyze", ufldl_core.analyze, command("analyze", "run.npz", out="a.csv"), "population"),
    ):
        yield (
            name,
            partial(python, run),
            line,
            partial(window.navigation.reveal, panel),
        )
    yield (
        "encode (the window: its sample)",
        partial(ufldl_core.encode, run, data or None),
        command("encode", "run.npz", *data, out="codes.npy"),
        partial(window.navigation.reveal, "rebuild"),
    )
    yield (
        "encode with places",
        partial(ufldl_core.encode_with_places, run, data or None),
        command("encode", "run.npz", *data, places="places.csv", out="codes.npy"),
        None,
    )
    window.navigation.reveal("curves")
    window.navigation.reveal("patches")
    yield (
        "compare two (Python and command: as PDF)",
        lambda: export_comparison(line_up([("a", run), ("b", run)]), "both.pdf"),
        command("compare", "run.npz", "run.npz", out="both.pdf"),
        compare,
    )
    window.navigation.reveal("basis")


def tasks(desk, _, scale):
    window, random, side = desk.window, np.random.default_rng(0), round(384 * scale**0.5)
    picture = np.pad(crops(1, 384, colour=True)[0], [(0, 0), *[(0, side - 384)] * 2], "reflect")
    np.save("denoise.npy", picture.T + random.normal(0, 25, picture.T.shape))
    np.save("inpaint.npy", np.where(random.random((side, side, 1)) < 0.3, np.nan, picture.T))
    np.save("images.npy", images := crops(500 * scale, 32, colour=True))
    np.save("labels.npy", images.mean(axis=(1, 2, 3)).astype(int) // 64)
    run = ufldl_core.train("images.npy", "kmeans", patches=20_000)
    run.save("run.npz", overwrite=True)
    desk.session.show(desk.session.library.add(run))
    Path("mine.py").write_text(f"import numpy as np\nfrom scipy.special import *\n{RIGHT}")

    def restore(task):
        panel = window.navigation.reveal(task)
        panel.open(Path(f"{task}.npy"), then=lambda: panel.start.click())

    def recognise():
        panel = window.navigation.reveal("recognise")
        panel.images.choose([Path("images.npy")])
        panel.labels.choose([Path("labels.npy")])
        panel.start.click()

    for task in ("denoise", "inpaint"):
        python = partial(getattr(ufldl_core, task), f"{task}.npy")
        yield task, python, command(task, f"{task}.npy", out="out.npy"), partial(restore, task)
    yield (
        "pooled features",
        partial(ufldl_core.pooled_features, run, "images.npy"),
        command("features", "run.npz", "images.npy", out="out.npy"),
        None,
    )
    yield (
        "classify, with its study",
        lambda: ufldl_core.study(ufldl_core.classify(run, "images.npy", "labels.npy")),
        command("classify", "run.npz", "images.npy", "--study", labels="labels.npy"),
        recognise,
    )
    if scale == 1:
        yield (
            "check a solution",
            partial(check_solution, "mine.py"),
            command("check", "mine.py"),
            lambda: window.navigation.reveal("solution").check(Path("mine.py")),
        )
    rows = crops(10_000 * scale, 8).reshape(-1, 64) / 255
    for name in ("Whitening", "ICA", "DictionaryLearning", "NMF"):
        yield f"`{name}`", partial(getattr(estimators, name)(32).fit_transform, rows), None, None


PARTS = {"readers": readers, "presets": training, "runs": runs, "tasks": tasks}


def measure(desk, python, line, window, warm_up):
    def clock():
        children = sum(os.times()[2:4]) if desk.clock is time.process_time else 0
        return desk.clock() + children

    def cell(work):
        began = clock()
        work()
        return f"{clock() - began:.2f}"

    if warm_up and python:  # compiles, and imports
        python()
    cells = [cell(work) if work else "" for work in (python, line)]
    if not window:
        return [*cells, "", ""]
    desk.rest(0.3)  # in which the window collects what Python's turn has left
    desk.stall = 0
    seconds = cell(lambda: (window(), desk.settle()))
    assert not desk.window.problems.isVisible(), desk.window.problems.text.text()
    return [*cells, seconds, f"{desk.stall:.2f}"]


def main(data, options):
    desk = Desk(time.process_time if options.cpu else time.perf_counter)
    desk.settle()
    row("", "Size", "Python", "Command", "Window", "Its longest stall")
    row(*"-" * 6)
    for part in options.parts:
        for scale in options.scales:
            for name, *ways in PARTS[part](desk, data, scale):
                if re.search(options.only, name):
                    row(name, f"{scale}x", *measure(desk, *ways, scale == options.scales[0]))
    desk.window.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="*", type=Path, help="default: the sample photographs")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows whose names match")
    parser.add_argument("--scales", nargs="+", type=int, choices=RUNS, default=list(RUNS))
    parser.add_argument("--cpu", action="store_true", help="processor time, not the clock's")
    arguments = parser.parse_args()
    paths = [each.absolute() for each in arguments.data]
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, folder)
        os.chdir(folder)
        main(paths, arguments)
