"""Kernels in new processes: after a fork, on a first launch, and from a damaged cache."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from ufldl_core.kernels import compiler, threads
from ufldl_core.kernels.head_start import give_head_start
from ufldl_core.kernels.lanes import prange

FORKING = """
import multiprocessing, numba, numpy, ufldl_core

def learn(seed):
    patches = numpy.random.default_rng(seed).laplace(size=(300, 4, 4))
    return ufldl_core.train(patches, "pca", features=4, layout="nhw").weights.sum()

own = learn(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        print("same" if pool.apply_async(learn, [0]).get(60) == own else "different")
    except ufldl_core.UfldlError as error:
        print(numba.threading_layer(), error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks by default.")
@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_a_forked_child_works_or_names_the_remedy(layer):
    environment = os.environ | {"NUMBA_THREADING_LAYER": layer}
    command = [sys.executable, "-c", FORKING]
    said = subprocess.check_output(command, env=environment, text=True)
    assert said == "same\n" or (said.startswith("omp") and '"spawn"' in said)


FIRST_USE = """
import ufldl_core

print(ufldl_core.train(patches=4000, features=36, max_iterations=6).weights.tolist())
"""


@pytest.mark.slow
def test_the_process_that_compiles_learns_what_later_ones_do(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", FIRST_USE]
    compiled, cached = (subprocess.check_output(command, env=environment) for _ in range(2))
    assert compiled == cached


def double(values):
    for index in prange(len(values)):
        values[index] *= 2


def flip_a_bit(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [lambda whole: whole[:100], lambda whole: b"", flip_a_bit])
def test_a_damaged_cache_is_compiled_again_once(pattern, damage, tmp_path, monkeypatch):
    def launch():
        kernel = compiler.parallel(double)
        with threads.cores():
            kernel(values := np.ones(2))
        assert values.tolist() == [2, 2]
        return "loaded" if kernel.compiled.stats.cache_hits else "compiled"

    monkeypatch.setattr(compiler, "_CACHE_FOLDER", str(tmp_path))
    assert launch() == "compiled"
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [launch(), launch()] == ["compiled", "loaded"]


FIRST_LAUNCH = """
import os, sys
from ufldl_core.kernels.head_start import give_head_start

os.cpu_count = lambda: 2
child = give_head_start()
assert not {"numba", "numpy"} & set(sys.modules)
assert give_head_start() is None
assert child.wait() == 0

import ufldl_core
from ufldl_core.kernels import atom_update, lasso, products

ufldl_core.start().step()
for module in (atom_update, lasso, products):
    for kernel in vars(module).values():
        if hasattr(kernel, "compiled"):
            assert not kernel.compiled.stats.cache_misses, kernel
assert lasso.lasso_pass.compiled.stats.cache_hits
"""


@pytest.mark.slow
def test_the_head_start_compiles_what_the_first_preset_runs(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", FIRST_LAUNCH], env=environment, check=True)


def test_there_is_no_head_start_without_a_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    assert give_head_start() is None


def test_the_head_start_ends_with_its_parent(tmp_path):
    code = f"import os, {give_head_start.__module__} as m; os.cpu_count = lambda: 2"
    command = [sys.executable, "-c", f"{code}; print(m.give_head_start().pid)"]
    pid = int(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}))
    with suppress(psutil.NoSuchProcess):
        child, deadline = psutil.Process(pid), time.monotonic() + 60
        while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.01)
    assert not list(tmp_path.rglob("*.nbc"))
