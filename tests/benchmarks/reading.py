"""Time every reader at a usual size and at ten times that, and sampling at its stated sizes.

    python -m tests.benchmarks.reading [readers] [sampling] [photographs]

Each case runs in a fresh process with its libraries already imported, so that the peak memory
is its own. Files go to a temporary folder, and are read from the page cache.
"""

import gzip
import importlib
import os
import shutil
import struct
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import h5py
import numpy as np
import psutil
import tifffile
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array
from skimage.data import astronaut

from ufldl_core.data import open_dataset, sample_patches
from ufldl_core.settings import Settings

PHOTOGRAPH = astronaut()


def crops(count, side, colour=False):
    windows = np.lib.stride_tricks.sliding_window_view(PHOTOGRAPH, (side, side), axis=(0, 1))
    top, left = np.random.default_rng(0).integers(len(windows), size=(2, count))
    return windows[top, left] if colour else windows[top, left, 1]


def rows(scale):
    return crops(20_000 * scale, 8).reshape(-1, 64)


def hdf5(path, scale, **storage):
    with h5py.File(path, "w") as root:
        root.create_dataset("images", data=crops(20 * scale, 500), **storage)


def octave(path, scale):
    header = f"name: x\ntype: matrix\nrows: 64\ncolumns: {20_000 * scale}"
    np.savetxt(path, rows(scale).T, "%d", header=header)


def idx(path, scale):
    images = crops(6_000 * scale, 28)
    content = b"\0\0\x08\x03" + struct.pack(">3I", *images.shape) + images.tobytes()
    path.write_bytes(gzip.compress(content, 1))


def cifar(path, scale):
    records = crops(5_000 * scale, 32, colour=True).reshape(-1, 3072)
    np.insert(records, 0, 1, axis=1).tofile(path)


def linked(folder, first, count):
    """Fill a folder with `count` names for one file."""
    for number in range(1, count):
        os.link(first, folder / f"{number}{first.suffix}")


def images(folder, count, suffix, size=(512, 512)):
    folder.mkdir()
    # Tiling keeps a photograph's detail, which enlarging would not, and so its decoding time.
    tiled = np.tile(PHOTOGRAPH, (6, 8, 1))[: size[0], : size[1]]
    Image.fromarray(tiled).save(folder / f"0{suffix}", quality=90)
    linked(folder, folder / f"0{suffix}", count)


def van_hateren(folder, scale):
    folder.mkdir()
    np.tile(PHOTOGRAPH[..., 1], (2, 3)).astype(">u2").tofile(folder / "0.iml")
    linked(folder, folder / "0.iml", 20 * scale)


def zip_of_jpeg(path, scale):
    images(path.with_suffix(""), 50 * scale, ".jpg")
    shutil.make_archive(str(path.with_suffix("")), "zip", path.with_suffix(""))


def spoiled(path, scale):
    """With a margin of no data, and hot pixels."""
    pictures = crops(20 * scale, 500).astype(np.float32)
    pictures[:, :40], pictures[:, 70::97, ::89] = -9999, 1e6
    np.save(path, pictures)


READERS = {
    "patches.mat": lambda path, n: savemat(path, {"x": rows(n).T / 255}, do_compression=True),
    "octave.mat": octave,
    "patches.npy": lambda path, n: np.save(path, rows(n) / 255),
    "patches.npz": lambda path, n: np.savez(path, rows(n) / 255),
    "patches.csv": lambda path, n: np.savetxt(path, rows(n), "%d", ","),
    "decimal-comma.csv": lambda path, n: np.savetxt(path, rows(n), "%d,5", ";"),
    "plain.h5": hdf5,
    "compressed.h5": lambda path, n: hdf5(path, n, compression="gzip", compression_opts=1),
    "idx3-ubyte.gz": idx,
    "cifar.bin": cifar,
    "stl10.bin": lambda path, n: crops(500 * n, 96, colour=True).swapaxes(2, 3).tofile(path),
    "van-hateren": van_hateren,
    "png": lambda path, n: images(path, 50 * n, ".png"),
    "jpeg": lambda path, n: images(path, 50 * n, ".jpg"),
    "zipped.zip": zip_of_jpeg,
    "pages.tif": lambda path, n: tifffile.imwrite(path, crops(50 * n, 500)),
    "imagej.tif": lambda path, n: tifffile.imwrite(
        path, crops(200 * n, 128).reshape(-1, 2, 128, 128), imagej=True, metadata={"axes": "TCYX"}
    ),
    "channels.npy": lambda path, n: np.save(path, np.stack([crops(10 * n, 200)] * 8, axis=3)),
    "spoiled.npy": spoiled,
    "sparse.mat": lambda path, n: savemat(path, {"x": csc_array(rows(n) // 200 * 1.0)}),
}


def measure(path, patches):
    """Seconds to open, seconds to sample, and the process's peak resident bytes."""
    importlib.import_module("imagecodecs")
    process, done, sizes = psutil.Process(), threading.Event(), []

    def watch_memory():
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch_memory, daemon=True).start()
    settings = Settings().with_user_values(patches=patches)
    start = time.perf_counter()
    dataset = open_dataset([path], settings)
    opened = time.perf_counter()
    sample = sample_patches(dataset, settings)
    sampled = time.perf_counter()
    done.set()
    assert len(sample.patches) == patches
    return opened - start, sampled - opened, max([*sizes, process.memory_info().rss])


def run(title, name, write, patches=20_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        write(path)
        size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            opening, sampling, peak = fresh.submit(measure, path, patches).result()
    print(f"{title:32}{size / 1e6:9.1f}{opening:9.3f}{sampling:9.3f}{peak / 1e6:9.0f}", flush=True)


def main(parts):
    print(f"{'':32}{'file MB':>9}{'open s':>9}{'sample s':>9}{'peak MB':>9}")
    if "readers" in parts:
        for name, write in READERS.items():
            for scale in (1, 10):
                run(f"{name} x{scale}", name, lambda path, w=write, n=scale: w(path, n))
    if "sampling" in parts:
        ten = np.dstack([PHOTOGRAPH[..., 1] / 255] * 10)
        for count in (200_000, 2_000_000):
            run(f"{count:,} patches, 10 images", "ten.npy", lambda p: np.save(p, ten), count)
    if "photographs" in parts:
        run("1,000 JPEGs of 12 megapixels", "big", lambda p: images(p, 1000, ".jpg", (3000, 4000)))


if __name__ == "__main__":
    main(sys.argv[1:] or ["readers", "sampling", "photographs"])
