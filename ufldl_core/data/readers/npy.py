"""NumPy's .npy and .npz. Only the header is read until values are wanted, and never a pickle."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from ufldl_core.data.arrays import StoredArray, from_sparse, mapper, type_defect
from ufldl_core.data.files import File, in_zip
from ufldl_core.data.limits import require_unpackable
from ufldl_core.data.own_files import is_own_array

MAGIC = np.lib.format.MAGIC_PREFIX

# What this program writes, by the number of axes. Pictures always have all of theirs.
_OWN_LAYOUTS = {
    2: {"layout": "rows", "item_type": "vectors", "label_column": "none"},
    4: {"layout": "nhwc", "alpha": "channel"},
}


def read(file: File) -> StoredArray:
    """The one array of a .npy."""
    with file.open() as stream:
        if np.lib.format.read_magic(stream) == (1, 0):
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        else:
            shape, fortran, dtype = np.lib.format.read_array_header_2_0(stream)
        offset = stream.tell()
    opener = cache(partial(mapper, file, dtype, shape, offset, fortran))
    known = _OWN_LAYOUTS.get(len(shape), {}) if is_own_array(file.head()) else {}
    return StoredArray(
        "", shape, dtype.name, lambda key: opener()()[key], known=known, defect=type_defect(dtype)
    )


def read_npz(file: File) -> list[StoredArray]:
    """The named arrays of a .npz."""
    members = {m.name.removesuffix(".npy"): m for m in in_zip(file) if m.suffix == ".npy"}
    if {"format", "shape", "data"} <= members.keys():  # as scipy.sparse.save_npz writes
        from scipy.sparse import load_npz

        require_unpackable(sum(member.size for member in members.values()), file.name)
        with file.random_access()() as stream:
            return [from_sparse("", load_npz(stream))]  # which never unpickles
    return [replace(read(member), name=name) for name, member in members.items()]
