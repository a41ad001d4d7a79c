"""From files or arrays to patches: readers, layout and sampling."""

from ufldl_core.data.arrays import ArrayInfo
from ufldl_core.data.dataset import (
    Dataset,
    list_arrays,
    open_dataset,
    read_items,
    sample_photographs,
)
from ufldl_core.data.given import Data, Source, as_source, paths_of
from ufldl_core.data.limits import require_memory
from ufldl_core.data.picture import Picture, read_frames, read_image, read_picture
from ufldl_core.data.sampling.sample import Sample, sample_patches
from ufldl_core.data.sampling.windows import ImageFilter
from ufldl_core.data.shape import SampleShape

__all__ = [
    "ArrayInfo",
    "Data",
    "Dataset",
    "ImageFilter",
    "Picture",
    "Sample",
    "SampleShape",
    "Source",
    "as_source",
    "list_arrays",
    "open_dataset",
    "paths_of",
    "read_frames",
    "read_image",
    "read_items",
    "read_picture",
    "require_memory",
    "sample_patches",
    "sample_photographs",
]
