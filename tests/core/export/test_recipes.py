"""Each recipe is carried out, and has to give the very run that it was made from."""

import ast
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from PIL import Image

import ufldl_core
from tests.core.small_runs import assert_same_run, save_patches, small_patches, ufldl
from ufldl_core.export.recipes import as_command, as_python, as_toml
from ufldl_core.export.tables import history
from ufldl_core.shell import command_line

HOSTILE = '-it\'s "$(touch x)" `y`; \\ é\n#.npy' if sys.platform != "win32" else "it's é & (1).npy"


def stepped(training, count):
    for _ in range(count):
        training.step()
    return training


def converged(folder):
    run = ufldl_core.train(save_patches(folder / "a.npy"), "ica", features=5, max_seconds=500)
    assert run.finished
    return run


def adapted(folder):
    run = ufldl_core.train(save_patches(folder / "a.npy"), "tica", max_iterations=3)
    assert (run.settings.features, run.settings.components, run.settings.patch_size) == (9, 15, 4)
    return run


def stopped_by_hand(folder):
    return stepped(ufldl_core.start(save_patches(folder / "a.npy"), features=9, seed=3), 4).run


def stopped_by_the_clock(folder):
    return ufldl_core.train(save_patches(folder / "a.npy"), "rica", features=9, max_seconds=1e-9)


def chosen_at_the_presets_own_values(folder):
    data = save_patches(folder / "a.npy", channels=3)
    return ufldl_core.train(data, features=9, colour="grey", regularisation=0, max_iterations=2)


def with_a_presets_values_undone(folder):
    data = save_patches(folder / "a.npy")
    return ufldl_core.train(data, "isa", components=None, remove_mean=False, max_iterations=2)


def sparsity_changed(folder):
    training = ufldl_core.start(save_patches(folder / "a.npy"), features=9)
    for sparsity, steps in [(0.1, 3), (0.7, 0), (0.1, 2), (1 / 3, 2), (0.5, 0)]:
        training.change(sparsity=sparsity)
        stepped(training, steps)
    return training.run


def hostile_names(folder):
    np.savez(folder / "a.npz", **{"-x y": small_patches(), "other": small_patches(seed=1)})
    data = (folder / "a.npz").rename(folder / HOSTILE.replace(".npy", ".npz"))
    return ufldl_core.train(data, variable="-x y", features=9, max_iterations=2)


def several_images(folder):
    paths = [folder / "a b.png", folder / "c.png"]
    for seed, path in enumerate(paths):
        walk = np.random.default_rng(seed).normal(size=(50, 50)).cumsum(0).cumsum(1)
        Image.fromarray((walk + 128).clip(0, 255).astype(np.uint8)).save(path)
    return ufldl_core.train(paths, "sparse-textbook", features=4, batch_size=50, max_iterations=2)


def through_a_shell(script):
    """A real shell splits the words; the commands then run in this process."""
    echo = command_line([sys.executable, "-S", "-c", "import sys; print(ascii(sys.argv[1:]))"])
    script = re.sub(r"(?<!\S)ufldl(?= )", lambda _: echo, script)
    for command in subprocess.check_output(script, shell=True, text=True).splitlines():
        assert ufldl(*ast.literal_eval(command)) == 0
    return ufldl_core.open_run("run.npz")


def by_command(run, folder):
    return through_a_shell(as_command(run))


def by_python(run, folder):
    names = {}
    exec(as_python(run), names)
    return names["run"]


def by_preset(run, folder):
    ufldl_core.export_run(run, folder / "mine.toml")
    ufldl_core.train(run.origin.paths, folder / "mine.toml").save("run.npz")
    comments = [line[1:] for line in as_toml(run).splitlines() if line.startswith("#   ufldl")]
    return through_a_shell(" && ".join(comments))


@pytest.mark.parametrize("repeat", [by_command, by_python, by_preset])
@pytest.mark.parametrize(
    "make",
    [
        converged,
        adapted,
        stopped_by_hand,
        stopped_by_the_clock,
        chosen_at_the_presets_own_values,
        with_a_presets_values_undone,
        sparsity_changed,
        hostile_names,
        several_images,
    ],
)
def test_a_recipe_repeats_the_run(make, repeat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = make(tmp_path)
    again = repeat(run, tmp_path)
    assert_same_run(again, run)
    # Each iteration had the same λ. One that was set after the last is no part of the result.
    np.testing.assert_array_equal(history(again).get("lambda"), history(run).get("lambda"))
    assert again.settings.max_seconds is None


def test_recipes_are_short():
    run = ufldl_core.start(preset="ica", patches=500, seed=4).run
    assert as_command(run) == "ufldl train --preset ica --patches 500 --seed 4 --out run.npz"
    assert "run = ufldl_core.train(preset='ica', patches=500, seed=4)\n" in as_python(run)
    assert tomllib.loads(as_toml(run))["about"]["chosen"] == ["patches", "seed"]


def test_an_array_is_named_in_the_script():
    run = ufldl_core.train(small_patches(), features=4, max_iterations=2)
    names = {"data": small_patches()}
    exec(as_python(run), names)
    assert_same_run(names["run"], run)
