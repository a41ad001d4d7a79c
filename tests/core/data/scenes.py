"""Seeded pictures whose neighbouring pixels correlate, and writers for them."""

import h5py
import numpy as np
from scipy.ndimage import gaussian_filter

from ufldl_core.data import open_dataset, read_items, sample_patches
from ufldl_core.settings import Settings


def scenes(count, height, width, channels=1, seed=0):
    """(n, h, w, c) uint8. The channels share their edges, as in a photograph."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(count, height, width, 1))
    noise = noise + 0.3 * rng.normal(size=(count, height, width, channels))
    smooth = gaussian_filter(noise, (0, 1.2, 1.2, 0))
    return np.clip(128 + 35 * smooth / smooth.std(), 0, 255).astype(np.uint8)


def scene(height=40, width=50, channels=1, seed=0):
    return scenes(1, height, width, channels, seed)[0]


def numbered(count, height, width):
    """(n, h, w, 1) images in which every pixel's value is its position."""
    return np.arange(count * height * width, dtype=np.float32).reshape(count, height, width, 1)


def matlab_columns(items):
    """One item per column, each as MATLAB's `item(:)`."""
    return np.stack([item.ravel(order="F") for item in items], axis=1)


def chosen(**values):
    return Settings().with_user_values(**values)


def items_in(path, **values):
    return read_items(path, chosen(**values))


def sampled(source, options=None, **values):
    settings = chosen(**values)
    source = source if isinstance(source, np.ndarray | list) else [source]
    return sample_patches(open_dataset(source, settings), settings, **(options or {}))


def save_v73(path, variables, **storage):
    """MATLAB's HDF5 layout. A dict is a struct, and a list is a cell array."""

    def write(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, member in value.items():
                write(node, field, member)
        elif isinstance(value, list):
            store = group.file.require_group("#refs#")
            cells = [[write(store, str(len(store)), cell).ref] for cell in value]
            node, kind = group.create_dataset(name, data=cells, dtype=h5py.ref_dtype), "cell"
        else:
            node = group.create_dataset(name, data=value.T, **storage)
            kind = value.dtype.name.replace("float64", "double")
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as root:
        for name, value in variables.items():
            write(root, name, value)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
