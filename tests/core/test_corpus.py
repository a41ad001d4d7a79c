"""Every preset and every command, on every kind of picture in tests/corpus.py.

A slice runs by default. UFLDL_CORPUS=all runs every pairing, and UFLDL_CORPUS_SHEETS=FOLDER
trains for longer and writes a contact sheet of the bases there for each preset.

A preset joins by being shipped. A command joins with a function under `@command`.
"""

import csv
import itertools
import json
import os
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import ufldl_core
from tests import corpus
from tests.core.small_runs import ufldl
from ufldl_core.cli.dispatch import COMMANDS
from ufldl_core.data import open_dataset
from ufldl_core.errors import DataError, SettingError
from ufldl_core.export import FORMATS
from ufldl_core.export.captions import captioned
from ufldl_core.export.rendering import RunRendering
from ufldl_core.render.grid import Style
from ufldl_core.runs.driver import finish
from ufldl_core.runs.preparation import prepare
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings, make_settings, presets

pytestmark = pytest.mark.slow

EVERYTHING = os.environ.get("UFLDL_CORPUS") == "all"
SHEETS = os.environ.get("UFLDL_CORPUS_SHEETS")
PATCHES, ITERATIONS = (8000, 50) if SHEETS else (2000, 8)


def paired(names, kinds=corpus.KINDS):
    """Each name with every kind, or in the slice with one, which a new name does not change."""
    if EVERYTHING:
        return list(itertools.product(names, kinds))
    return [(name, kinds[zlib.crc32(name.encode()) % len(kinds)]) for name in names]


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    """Each kind as a folder of files, written once."""
    return cache(lambda kind: corpus.write(corpus.pictures(kind), tmp_path_factory.mktemp(kind)))


def add_to_sheet(run, preset, kind):
    """Draw the basis in its kind's place on the preset's sheet."""
    grid = Image.fromarray(RunRendering.of(run, Style(scale=3, gap=1)).picture())
    cell, path = captioned(grid.resize((360, 360)), [kind]), Path(SHEETS, f"{preset}.png")
    sheet = Image.new("RGB", (5 * cell.width, -(-len(corpus.KINDS) // 5) * cell.height))
    if path.exists():
        with Image.open(path) as earlier:
            sheet.paste(earlier)
    row, column = divmod(corpus.KINDS.index(kind), 5)
    sheet.paste(cell, (column * cell.width, row * cell.height))
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path, compress_level=1)


@pytest.mark.parametrize(("preset", "kind"), paired(presets()))
def test_a_preset_learns(preset, kind, folder_of, request):
    if SHEETS and preset == "topographic-textbook":
        reason = "On textures and spots, the exercise's own steps raise the cost after ten rounds."
        request.applymarker(pytest.mark.xfail(reason=reason, strict=False))
    settings = make_settings(preset, max_iterations=ITERATIONS)
    settings = settings.with_derived_values(patches=min(settings.patches, PATCHES))
    run = finish(Training.start(prepare([folder_of(kind)], settings), settings))
    if SHEETS:
        add_to_sheet(run, preset, kind)

    assert not run.diverged
    for tiles in (run.weight_tiles, run.filters, run.basis):
        assert tiles.shape == (run.settings.features, *run.shape)
        assert np.isfinite(tiles).all()
    cost = run.history["cost"]
    assert np.isfinite(cost).all()
    if run.iteration > 1 and kind not in corpus.STRUCTURELESS:
        assert cost[-3:].mean() < cost[0]
    directions = np.linalg.matrix_rank(run.weights, rtol=1e-3)
    assert directions >= min(run.weights.shape) / 2, "The features have collapsed."


TINY = {
    "a few patches": lambda: corpus.pictures("digits")[:12],
    "one small picture": lambda: corpus.pictures("photographs")[0, 60:80, 60:80],
    "one dot": lambda: np.pad([[255.0]], 20),
    "stripes": lambda: np.tile([0.0, 255.0], (40, 20)),
}


@pytest.mark.parametrize(("preset", "case"), paired(presets(), tuple(TINY)))
def test_a_preset_on_tiny_data_gives_a_finite_basis_or_a_refusal(preset, case, tmp_path):
    data = corpus.write(np.array(TINY[case](), np.uint8, ndmin=3), tmp_path)
    with suppress(DataError, SettingError):
        run = ufldl_core.train(data, preset, max_iterations=3)
        assert not run.diverged
        assert np.isfinite([run.filters, run.basis]).all()


# Commands. Each writes into the data folder, as people do.

SCENARIOS = {}
SMALL = ("--patch-size", 6, "--patches", 1500)
TRAINING = (*SMALL, "--features", 16, "--max-iterations", 4)


def command(scenario):
    """Join the test. `scenario` is named after its command, and gets the `scene` fixture."""
    SCENARIOS[scenario.__name__.removeprefix("try_")] = scenario
    return scenario


def succeed(*words):
    assert ufldl(*words) == 0


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@command
def try_train(scene):
    succeed("train", scene.data, *TRAINING, "--out", scene.data / "new.npz", "--overwrite")
    new = ufldl_core.open_run(scene.data / "new.npz")
    np.testing.assert_array_equal(new.weights, ufldl_core.open_run(scene.run).weights)


@command
def try_resume(scene):
    succeed("resume", scene.run, "--max-iterations", 6)
    assert ufldl_core.open_run(scene.run).iteration == 6


@command
def try_sweep(scene):
    succeed("sweep", scene.data, *TRAINING, "--sparsity", "0.1,0.5", "--out", scene.data / "runs")
    loose, sparse = table(scene.data / "runs" / "summary.csv")
    assert float(loose["active_share"]) > float(sparse["active_share"])


@command
def try_patches(scene):
    succeed("patches", scene.data, *SMALL, "--out", scene.data / "patches.npy")
    patches = np.load(scene.data / "patches.npy")
    assert patches.shape == (1500, 6, 6, np.atleast_3d(scene.pictures[0]).shape[2])
    assert np.isin(patches, scene.pictures).all()


@command
def try_export(scene):
    for extension in FORMATS:
        succeed("export", scene.run, "--out", scene.data / f"basis{extension}")
    succeed("export", scene.run, "--tiles", "--out", scene.data / "tile.png")
    tiles = ufldl_core.open_run(scene.run).weight_tiles
    np.testing.assert_array_equal(np.load(scene.data / "basis.npy"), tiles)


@command
def try_summary(scene):
    succeed("summary", scene.run)
    said = scene.said()
    assert "16 features" in said
    assert not {"nan", "inf", "nan%"} & set(said.lower().replace(",", " ").split())


@command
def try_analyze(scene):
    succeed("analyze", scene.run, "--out", scene.data / "fits.csv")
    succeed("analyze", scene.run, "--out", scene.data / "fits.png")
    fits = [float(row["r_squared"]) for row in table(scene.data / "fits.csv")]
    assert len(fits) == 16
    assert 0 < np.median(fits) <= max(fits) <= 1


@command
def try_compare(scene):
    succeed("compare", scene.run, scene.run, "--out", scene.data / "both.svg")
    assert "Similarity: 1.0000" in scene.said()


@command
def try_encode(scene):
    outputs = ("--out", scene.data / "codes.npy", "--places", scene.data / "places.csv")
    succeed("encode", scene.run, scene.data, "--patches", 300, *outputs)
    assert all(Path(row["file"]).stem.isdigit() for row in table(scene.data / "places.csv"))
    codes = np.load(scene.data / "codes.npy")
    assert codes.shape == (300, 16)
    assert np.isfinite(codes).all()
    assert 0 < np.count_nonzero(codes) < codes.size


@command
def try_features(scene):
    outputs = ("--out", scene.data / "features.npy", "--places", scene.data / "places.csv")
    succeed("features", scene.run, scene.data, *outputs)
    names = [Path(row["file"]).name for row in table(scene.data / "places.csv")]
    assert names == [f"{number:04}.png" for number in range(len(scene.pictures))]
    features = np.load(scene.data / "features.npy")
    assert features.shape == (len(names), 9 * 2 * 16)
    assert np.isfinite(features).all()
    assert len(np.unique(features, axis=0)) == len(np.unique(scene.pictures, axis=0))


@command
def try_classify(scene):
    labels, report = scene.data.with_name("labels.txt"), scene.data / "report.json"
    np.savetxt(labels, np.arange(len(scene.pictures)) % 2)
    succeed("classify", scene.run, scene.data, "--labels", labels, "--out", report)
    found = json.loads(report.read_text())
    assert found["classes"] == ["0", "1"]
    assert found["accuracy"] == np.trace(found["confusion"]) / found["test_images"]


@command
def try_denoise(scene):
    clean = scene.pictures[0][:96, :96]
    if scene.kind in corpus.SMALL:
        clean = np.block([list(row) for row in scene.pictures[:25].reshape(5, 5, *clean.shape)])
    noisy, restored = corpus.add_noise(clean, 20), scene.data / "restored.png"
    Image.fromarray(noisy).save(scene.data / "0000.png")
    scene.take_stock()
    succeed("denoise", scene.data / "0000.png", "--out", restored)
    with Image.open(restored) as file:
        errors = [np.std(np.array(each, float) - clean) for each in (file, noisy)]
    assert errors[0] < errors[1] or scene.kind == "noise"


@command
def try_inpaint(scene):
    clean = scene.pictures[0]
    missing = np.random.default_rng(0).random(clean.shape[:2]) < 0.3
    mask, restored = scene.data.with_name("mask.png"), scene.data / "restored.png"
    Image.fromarray(missing).save(mask)
    succeed("inpaint", scene.data / "0000.png", "--mask", mask, "--out", restored)
    with Image.open(restored) as file:
        errors = np.array(file, float) - clean
    assert not errors[~missing].any()
    assert 0 < np.std(errors[missing]) < np.std(clean) or scene.kind == "noise"


def test_every_command_has_joined():
    reading_no_data = {"check", "presets"}
    assert set(SCENARIOS) == set(COMMANDS) - reading_no_data


@pytest.mark.parametrize(("name", "kind"), sorted({*paired(SCENARIOS), ("analyze", "noise")}))
def test_a_command_works_and_leaves_the_data_as_it_was(name, kind, tmp_path, capsys):
    pictures, stock = corpus.pictures(kind)[:100], {}
    data = corpus.write(pictures, tmp_path / "data")

    def take_stock():
        stock["files"] = {path: path.read_bytes() for path in data.glob("0*.png")}
        stock["read"] = open_dataset([data], Settings()).fingerprint()

    take_stock()
    succeed("train", data, *TRAINING, "--out", data / "run.npz")
    capsys.readouterr()
    scene = SimpleNamespace(kind=kind, pictures=pictures, data=data, run=data / "run.npz")
    scene.take_stock, scene.said = take_stock, lambda: capsys.readouterr().out
    SCENARIOS[name](scene)

    assert {path: path.read_bytes() for path in stock["files"]} == stock["files"]
    dataset = open_dataset([data], Settings())
    assert dataset.fingerprint() == stock["read"]
    strangers = [note for note in dataset.skipped if "UFLDL Studio" not in note]
    assert not strangers, "data/own_files.py does not know what this command writes."


# Spoiled data

SIDE = 6
SCENES = ("photographs", "text", "drawings", "textures", "microscopy", "spots", "galaxies")


@cache
def held_out_cost(folder, kind):
    """Of ICA learned on `folder`: the mean |response| at unit variance, on clean pictures."""
    small = {"patch_size": SIDE, "colour": "grey", "patches": 20_000, "max_iterations": 60}
    run = ufldl_core.train(folder, "ica", **small)
    unseen = corpus.pictures(kind, seed=1).astype(float)
    patches = sliding_window_view(unseen, (SIDE, SIDE), (1, 2))[:, ::2, ::2].reshape(-1, SIDE**2)
    responses = (patches - patches.mean(axis=0)) @ run.filters.reshape(-1, SIDE**2).T
    return np.mean(np.abs(responses) / responses.std(axis=0))


@pytest.mark.parametrize(("spoiler", "kind"), paired(corpus.SPOILERS, SCENES))
def test_spoiled_data_gives_the_clean_datas_basis(spoiler, kind, folder_of, tmp_path):
    spoiled = corpus.write(corpus.spoil(corpus.pictures(kind), spoiler), tmp_path)
    assert held_out_cost(spoiled, kind) < 1.02 * held_out_cost(folder_of(kind), kind)
