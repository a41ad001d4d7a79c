"""A matrix of plain vectors, such as spectra or windows of sound."""

from ufldl_core.data.arrays import StoredArray
from ufldl_core.data.layout.flattening import MatrixLayout
from ufldl_core.data.layout.labels import one_hot_labels
from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings


def vector_layout(array: StoredArray, directions: list[str], settings: Settings) -> MatrixLayout:
    """Vectors outnumber their values, unless the matrix is too near square to tell."""
    rows, columns = array.shape
    items = directions[0] if len(directions) == 1 or rows >= columns else "columns"
    usual = items == ("columns" if array.matlab else "rows")
    if len(directions) == 2 and max(array.shape) < (1.5 if usual else 4) * min(array.shape):
        raise SettingError(
            f"{array.description}, so either its rows or its columns could be the vectors. "
            "Use --layout rows or --layout columns.",
            "layout",
        )
    label, width = settings.label_column.replace("auto", "none"), 1
    if items == "rows" and (found := one_hot_labels(array, settings)):
        label, width = found[0]
    size = array.shape[items == "rows"] - (0 if label == "none" else width)
    if size < 2:
        raise SettingError(
            f"The vectors in {array.name} would have one value. Use --label-column none.",
            "label_column",
        )
    return MatrixLayout(items, (1, size, 1), label, label_width=width, vectors=True)
