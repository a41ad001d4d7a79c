"""From files or arrays to patches: readers, layout and sampling."""

from ufldl_core.data.arrays import ArrayInfo
from ufldl_core.data.dataset import (
    Data,
    Dataset,
    Source,
    as_source,
    list_arrays,
    open_dataset,
    read_image,
    read_items,
    sample_photographs,
)
from ufldl_core.data.limits import require_memory
from ufldl_core.data.sampling.sample import Sample, sample_patches
from ufldl_core.data.sampling.windows import ImageFilter
from ufldl_core.data.shape import SampleShape

__all__ = [
    "ArrayInfo",
    "Data",
    "Dataset",
    "ImageFilter",
    "Sample",
    "SampleShape",
    "Source",
    "as_source",
    "list_arrays",
    "open_dataset",
    "read_image",
    "read_items",
    "require_memory",
    "sample_patches",
    "sample_photographs",
]
