"""Nothing that a run holds can be written to, however the run was come by."""

import copy
import pickle
import re
import sys
from dataclasses import is_dataclass

import numpy as np
import pytest

import ufldl_core
from tests.core.small_runs import assert_same_run, small_patches


def arrays_in(value, name="run"):
    if isinstance(value, np.ndarray):
        yield name, value
    elif is_dataclass(value) or isinstance(value, dict):
        for key, each in (value if isinstance(value, dict) else vars(value)).items():
            yield from arrays_in(each, f"{name}.{key}")
    elif isinstance(value, tuple | list):
        for each in value:
            yield from arrays_in(each, f"{name}[]")


def reopened(run, folder):
    run.save(folder / "run.npz")
    return ufldl_core.open_run(folder / "run.npz")


WAYS = {
    "trained": lambda run, folder: run,
    "earlier": lambda run, folder: run.at(2),
    "opened": reopened,
    "copied": lambda run, folder: copy.deepcopy(run),
    "pickled": lambda run, folder: pickle.loads(pickle.dumps(run)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("preset", "iterations"), [("ica", 45), ("sparse", 4), ("isa", 4)])
def test_no_array_of_a_run_is_writable(preset, iterations, way, tmp_path):
    run = ufldl_core.train(small_patches(), preset, features=8, max_iterations=iterations)
    _ = run.filters, run.basis, run.groups  # fills the caches
    run = WAYS[way](run, tmp_path)
    arrays = list(arrays_in([run.weights, run.timeline(), run]))
    assert len(arrays) > 15
    assert not [name for name, array in arrays if array.flags.writeable]
    with pytest.raises(ValueError, match="read-only"):
        run.weights[0] = 0


def test_nor_is_its_group_matrix(tmp_path):
    np.save(tmp_path / "v.npy", np.kron(np.eye(4), [1, 2]))
    run = ufldl_core.start(
        small_patches(), "ica", features=8, group_matrix=str(tmp_path / "v.npy")
    ).run
    assert not [name for name, array in arrays_in(run) if array.flags.writeable]


def test_the_callers_array_stays_writable():
    patches = small_patches().astype(np.float32)
    ufldl_core.train(patches, "pca", features=4)
    assert patches.flags.writeable


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["ica", "sparse"])
def test_kernels_are_not_compiled_again_for_a_runs_arrays(preset):
    patches = small_patches()
    run = ufldl_core.train(patches, preset, features=8, max_iterations=3)
    shipped = pickle.loads(pickle.dumps(run, protocol=5))  # whose memory is itself read-only
    assert_same_run(
        *(ufldl_core.resume(each, patches, max_iterations=5) for each in (run, shipped))
    )
    ufldl_core.encode(run, patches)
    ufldl_core.analyze(run)
    kernels = [
        kernel.compiled
        for name, module in sys.modules.items()
        if name.startswith("ufldl_core.kernels.")
        for kernel in vars(module).values()
        if hasattr(kernel, "compiled")
    ]
    assert kernels
    for kernel in kernels:
        forms = [re.sub(r"\w+, aligned", "", repr(each)) for each in kernel.signatures]
        assert len(set(forms)) == len(forms), f"{kernel} is compiled for both kinds of array."
