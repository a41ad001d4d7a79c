"""The exercises' numerical checks, run on the spot."""

from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QDialog, QProgressBar, QTreeWidgetItem, QWidget

from ufldl_core.analysis.checks import Check, as_text, run_checks
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import button, column, dialog_buttons, label, named, row, table
from ufldl_gui.worker import LatestJob, Priority, Worker


class ChecksDialog(QDialog):
    """The table of checks, filled in as they finish."""

    def __init__(self, parent: QWidget, worker: Worker) -> None:
        super().__init__(parent)
        self.setWindowTitle("Gradient and projection checks")
        self.verdict = label("Checking the kernels in float64…", wrap=True)
        self.table = table("Checks", "Check", "Error", "Limit", "Result")
        self.copy = button("Copy", self._copy, "Copy the table as text.")
        self.copy.setEnabled(False)
        self._busy = named(QProgressBar(maximum=0), "Progress")
        buttons = row(self.copy, dialog_buttons(self))
        self.setLayout(column(self.verdict, self._busy, self.table, buttons, margin=10))
        self._checks: list[Check] = []
        self.resize(640, 440)
        job = LatestJob(worker, Priority.LONG)
        job.submit(run_checks, self._show, lambda error: self.verdict.setText(str(error)))
        self.finished.connect(lambda _: job.cancel())

    def _show(self, checks: list[Check]) -> None:
        for check in checks:
            item = QTreeWidgetItem(self.table, check.cells)
            item.setForeground(3, QColor(theme.GOOD if check.passed else theme.BAD))
        passed = sum(check.passed for check in checks)
        self.verdict.setText(f"{passed} of {len(checks)} checks passed, on the kernels that train.")
        self._checks = checks
        self._busy.hide()
        self.copy.setEnabled(True)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(as_text(self._checks))
