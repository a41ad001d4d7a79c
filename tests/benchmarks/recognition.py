"""CIFAR-10 with the defaults, from reading its files to the report: accuracy, time and memory.

    python -m tests.benchmarks.recognition cifar-10-batches-bin [--quick]

The quick form learns 256 features, from one of the five training files.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks.measuring import row


def command(*words):
    """The seconds and the peak resident bytes of a ufldl command, in a process of its own."""
    started, peak = time.perf_counter(), 0
    child = psutil.Popen(
        [sys.executable, "-m", "ufldl_core.cli", *map(str, words)], stdout=subprocess.DEVNULL
    )
    while child.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, child.memory_info().rss)
        time.sleep(0.02)
    if child.returncode:
        raise SystemExit(child.returncode)
    return time.perf_counter() - started, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="CIFAR-10's binary version, unpacked")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    training, smaller = sorted(arguments.folder.glob("data_batch_*.bin")), []
    if not training:
        raise SystemExit(f"There is no data_batch_1.bin in {arguments.folder}.")
    if arguments.quick:
        training, smaller = training[:1], ["--features", 256]
    test = arguments.folder / "test_batch.bin"
    with tempfile.TemporaryDirectory() as folder:
        run, out = Path(folder, "run.npz"), Path(folder, "report.json")
        steps = [
            command("train", *training, "--preset", "recognition", *smaller, "--out", run),
            command("classify", run, *training, "--test", test, "--out", out),
        ]
        report = json.loads(out.read_text())
    seconds, peaks = zip(*steps, strict=True)
    row("labels", "features", "accuracy", "train (s)", "classify (s)", "in all (s)", "peak (GB)")
    row(*"-" * 7)
    row(
        f"{report['training_images']:,}",
        f"{report['features']:,}",
        f"{report['accuracy']:.2%}",
        *(f"{each:.0f}" for each in (*seconds, sum(seconds))),
        f"{max(peaks) / 1e9:.1f}",
    )
    print("\nOn the validation split:")
    for trial in report["validation"]:
        print(
            f"  penalty {trial['penalty']:.2g}: {trial['accuracy']:.2%}, loss {trial['loss']:.4f}"
        )


if __name__ == "__main__":
    main()
