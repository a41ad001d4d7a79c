"""The fields that lay a figure out: its panels, its width and its limits."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QGridLayout, QWidget

from ufldl_core.export.curves import CURVES
from ufldl_core.export.layout import WIDTHS
from ufldl_core.export.page import WIDTH
from ufldl_gui.widgets.auto_number import AutoNumber
from ufldl_gui.widgets.builders import checkbox, label, named, row

_LIMITS = {"x_limits": "Iterations", "cost_limits": "Cost"}


class FigureForm(QWidget):
    """Offers the `known` panels, with the `chosen` ones ticked."""

    changed = Signal()

    def __init__(self, known: list[str], chosen: list[str]) -> None:
        super().__init__()
        self.form, boxes = QFormLayout(self), QGridLayout()
        self.form.setContentsMargins(0, 0, 0, 0)
        self.panels = {
            name: checkbox(CURVES.get(name, name.capitalize()), self._tell, checked=name in chosen)
            for name in known
        }
        for place, box in enumerate(self.panels.values()):
            boxes.addWidget(box, *divmod(place, 3))
        self.form.addRow(boxes)
        self.inches = width_field()
        self.inches.valueChanged.connect(self._tell)
        self.form.addRow("Width", self.inches)
        self.limits, self._rows = {}, {}
        for name, title in _LIMITS.items():
            low, high = self.limits[name] = self._end(f"{title} from"), self._end(f"{title} to")
            self._rows[name] = row(low, label("to"), high)
            self.form.addRow(title, self._rows[name])
        self.shape_limit = self._end("Shapes up to")
        self.form.addRow("Shapes up to", self.shape_limit)
        self._tell()

    @property
    def chosen(self) -> list[str]:
        """The panels that are ticked."""
        return [name for name, box in self.panels.items() if box.isChecked()]

    def options(self) -> dict[str, Any]:
        """The fields of `Layout`."""
        limits = {name: tuple(map(_number, ends)) for name, ends in self.limits.items()}
        values = {"panels": self.chosen, "width": self.inches.value()}
        return limits | values | {"shape_limit": _number(self.shape_limit)}

    def _end(self, name: str) -> AutoNumber:
        editor = AutoNumber(name)
        editor.textChanged.connect(self._tell)
        return editor

    def _tell(self, _: object = None) -> None:
        chosen = set(self.chosen)
        self.form.setRowVisible(self._rows["x_limits"], bool(chosen & set(CURVES)))
        self.form.setRowVisible(self._rows["cost_limits"], "cost" in chosen)
        self.form.setRowVisible(self.shape_limit, "shapes" in chosen)
        self.changed.emit()


def width_field() -> QDoubleSpinBox:
    """A figure's width in inches."""
    tip = "The figure's width on the page. Its text keeps its size."
    field = named(QDoubleSpinBox(suffix=" in", decimals=2, singleStep=0.25), "Width", tip)
    field.setRange(*WIDTHS)
    field.setValue(WIDTH)
    return field


def _number(editor: AutoNumber) -> float | None:
    return None if editor.isHidden() else editor.number()
