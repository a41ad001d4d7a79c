"""The exercises' numerical checks, run on the spot."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QTreeWidgetItem, QWidget

from ufldl_core.analysis.checks import Check, run_checks
from ufldl_gui import theme
from ufldl_gui.widgets import column, dialog_buttons, label, table
from ufldl_gui.worker import Priority, Slot, Worker


class ChecksDialog(QDialog):
    def __init__(self, parent: QWidget, worker: Worker) -> None:
        super().__init__(parent)
        self.setWindowTitle("Gradient and projection checks")
        self.verdict = label(
            "Checking the kernels in float64. The first time, they compile first…", wrap=True
        )
        self.table = table("Checks", "Check", "Error", "Limit", "Result")
        self.setLayout(column(self.verdict, self.table, dialog_buttons(self), margin=10))
        self.resize(640, 440)
        job = Slot(worker, Priority.LONG)
        job.submit(run_checks, self._show, lambda error: self.verdict.setText(str(error)))
        self.finished.connect(lambda _: job.cancel())

    def _show(self, checks: list[Check]) -> None:
        for check in checks:
            cells = [
                check.name,
                f"{check.error:.1e}",
                f"{check.limit:.0e}",
                "passed" if check.passed else "FAILED",
            ]
            QTreeWidgetItem(self.table, cells).setForeground(
                3, QColor(theme.GOOD if check.passed else theme.BAD)
            )
        passed = sum(check.passed for check in checks)
        self.verdict.setText(f"{passed} of {len(checks)} checks passed, on the kernels that train.")
