"""Real processes, stopped in the midst of training."""

import signal
import subprocess
import sys
import time

import pytest

import ufldl_core
from tests.core.export.small_runs import assert_same_run, save_patches, ufldl

# The command as shipped, with its checkpoints closer together.
PROGRAM = """
import runpy, ufldl_core.runs.driver
ufldl_core.runs.driver.CHECKPOINT_SECONDS = 0.02
runpy.run_module("ufldl_core.cli")
"""
ENDLESS = {"features": 4, "batch_size": 50, "max_iterations": 10**8}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_unbroken_result(name, tmp_path):
    data, out, number = (
        save_patches(tmp_path / "data.npy"),
        tmp_path / "my run.npz",
        getattr(signal, name),
    )
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in ENDLESS.items()]
    words = ["train", data, "--preset", "sparse-textbook", *flags, "--out", out]
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM, *words], stderr=subprocess.PIPE
    ) as process:
        try:
            while not (out.exists() and ufldl_core.open_run(out).iteration > 1):
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(number)
            told = process.communicate(timeout=120)[1].decode()
        finally:
            process.kill()

    if name != "SIGKILL":
        assert process.returncode == 128 + number
        assert told.endswith(f"ufldl resume '{out}'\n")
        assert "Traceback" not in told
    limit = ufldl_core.open_run(out).iteration + 3
    assert ufldl("resume", out, "--max-iterations", limit) == 0
    unbroken = ufldl_core.train(data, "sparse-textbook", **ENDLESS | {"max_iterations": limit})
    assert_same_run(ufldl_core.open_run(out), unbroken)
