"""Real processes, stopped in the midst of training."""

import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import ufldl_core
from tests.core.small_runs import assert_same_run, save_patches, ufldl

# The command as shipped, with its checkpoints closer together.
PROGRAM = """
import runpy, ufldl_core.runs.driver
ufldl_core.runs.driver.CHECKPOINT_SECONDS = 0.02
runpy.run_module("ufldl_core.cli")
"""
ENDLESS = {"features": 4, "batch_size": 50, "max_iterations": 10**8}
WINDOWS = sys.platform == "win32"
# Windows sends signals only through a console, which tests may lack. So a file asks for one.
RELAY = """
import os, signal, sys, threading, time
def relay(request=sys.argv[-1] + ".stop"):
    while not os.path.exists(request):
        time.sleep(0.02)
    signal.raise_signal(signal.SIGBREAK)
threading.Thread(target=relay, daemon=True).start()
"""


def saved_iterations(path):
    # Only on Windows is a file unreadable for a moment while it is replaced.
    with suppress(ufldl_core.UfldlError if WINDOWS else ()):
        return ufldl_core.open_run(path).iteration if path.exists() else 0
    return 0


@pytest.mark.parametrize("name", ["SIGBREAK", "kill"] if WINDOWS else ["SIGINT", "SIGTERM", "kill"])
@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_unbroken_result(name, tmp_path):
    data, out = save_patches(tmp_path / "data.npy"), tmp_path / "my run.npz"
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in ENDLESS.items()]
    words = ["train", data, "--preset", "sparse-textbook", *flags, "--out", out]
    with subprocess.Popen(
        [sys.executable, "-c", RELAY + PROGRAM if WINDOWS else PROGRAM, *words],
        stderr=subprocess.PIPE,
    ) as process:
        try:
            while saved_iterations(out) < 2:
                assert process.poll() is None
                time.sleep(0.02)
            if name == "kill":
                process.kill()
            elif WINDOWS:
                out.with_suffix(".npz.stop").touch()
            else:
                process.send_signal(signal.Signals[name])
            told = process.communicate(timeout=120)[1].decode().rstrip()
        finally:
            process.kill()

    if name != "kill":
        assert process.returncode == 128 + signal.Signals[name]
        assert told.endswith(f'ufldl resume "{out}"' if WINDOWS else f"ufldl resume '{out}'")
        assert "Traceback" not in told
    limit = ufldl_core.open_run(out).iteration + 3
    assert ufldl("resume", out, "--max-iterations", limit) == 0
    unbroken = ufldl_core.train(data, "sparse-textbook", **ENDLESS | {"max_iterations": limit})
    assert_same_run(ufldl_core.open_run(out), unbroken)
