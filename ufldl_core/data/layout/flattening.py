"""One way in which a matrix can hold its items."""

from dataclasses import dataclass

import numpy as np

from ufldl_core.data.stacks import Shape


@dataclass(frozen=True)
class MatrixLayout:
    """`items` is rows or columns. The labels take `label_width` columns at their end."""

    items: str
    shape: Shape
    label_column: str = "none"
    pixel_order: str = "row-major"
    colour_order: str = "planar"
    label_width: int = 1
    vectors: bool = False

    @property
    def reading(self) -> dict[str, str]:
        """The settings that read the matrix so."""
        height, width, channels = self.shape
        found = {"layout": self.items, "item_type": "vectors" if self.vectors else "pictures"}
        if not self.vectors:
            found["item_shape"] = f"{height}x{width}" + (f"x{channels}" if channels > 1 else "")
            found["pixel_order"] = self.pixel_order
        if channels > 1:
            found["colour_order"] = self.colour_order
        if self.items == "rows":
            found["label_column"] = self.label_column
        return found

    def unlabelled(self, vectors: np.ndarray) -> np.ndarray:
        """(n, p) vectors without their labels."""
        ends = {"first": slice(self.label_width, None), "last": slice(-self.label_width)}
        return vectors[:, ends.get(self.label_column, slice(None))]

    def unflatten(self, vectors: np.ndarray) -> np.ndarray:
        """(n, p) vectors as (n, h, w, c) items."""
        pixels = "hw" if self.pixel_order == "row-major" else "wh"
        axes = "nc" + pixels if self.colour_order == "planar" else "n" + pixels + "c"
        length = dict(zip("nhwc", (len(vectors), *self.shape), strict=True))
        values = self.unlabelled(vectors).reshape([length[axis] for axis in axes])
        return values.transpose([axes.index(axis) for axis in "nhwc"])
