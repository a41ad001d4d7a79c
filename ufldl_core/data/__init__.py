"""From files or arrays to patches: readers, layout and sampling."""

from ufldl_core.data.arrays import ArrayInfo
from ufldl_core.data.dataset import (
    Dataset,
    Source,
    list_arrays,
    open_dataset,
    read_image,
    read_items,
    sample_photographs,
)
from ufldl_core.data.limits import require_memory
from ufldl_core.data.sampling import Sample, sample_patches

__all__ = [
    "ArrayInfo",
    "Dataset",
    "Sample",
    "Source",
    "list_arrays",
    "open_dataset",
    "read_image",
    "read_items",
    "require_memory",
    "sample_patches",
    "sample_photographs",
]
